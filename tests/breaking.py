"""Breaking a sampler on purpose, to see that its test of exactness would notice."""

import inspect


def broken(kernel, right, wrong):
    """The kernel as it would be if its file said `wrong` in place of `right`."""
    source = inspect.getsource(inspect.getmodule(kernel.py_func))
    assert source.count(right) == 1
    names = {"__name__": __name__}  # code from outside the package is never cached
    exec(source.replace(right, wrong), names)
    return names[kernel.__name__]
