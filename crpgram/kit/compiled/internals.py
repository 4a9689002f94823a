"""All use of Numba's private interface. It buys speed, and changes no result.

Left to itself, Numba optimises and translates each routine, and then again inside each of its
callers. Here a routine is only lowered. A kernel gathers all that it calls, and is optimised once.
"""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

import numba
from llvmlite import binding as llvm
from numba.core.cgutils import normalize_ir_text
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult
from numba.core.registry import CPUDispatcher
from numpy.random import Generator, default_rng

from crpgram.kit.compiled.borrowing import borrowed

GENERATOR = numba.typeof(default_rng())
"""Numba would work this type out anew for each call."""
LARGE = 20
"""Blocks. Copying a larger routine into its caller slows compiling, and gains nothing."""


def kernel(function: Any) -> Any:
    compiled = _dispatcher(function, _KernelLibrary, nogil=True)
    type_of = compiled.typeof_pyval
    compiled.typeof_pyval = lambda x: GENERATOR if type(x) is Generator else borrowed(type_of(x))
    return compiled


def rebuild(context: Any, library: Any, description: Any, *others: Any) -> Any:
    """A kernel from the cache. Its LLVM code is parsed only if another kernel is to call it."""
    name, kind, (machine_code, bitcode) = library
    context.codegen()._engine._defined_symbols.add(description.llvm_cpython_wrapper_name)
    light = name, kind, (machine_code, llvm.parse_assembly("").as_bitcode())
    result = CompileResult._rebuild(context, light, description, *others)
    result.library._get_module_for_linking = lambda: llvm.parse_bitcode(bitcode)
    return result


def register_routine(function: Any, inline: bool) -> None:
    """Let compiled code call the function, without reference counting."""
    options = {"_nrt": False, "no_cpython_wrapper": True, "forceinline": inline}
    compiled = _dispatcher(function, _RoutineLibrary, **options)
    vars(function).update(_compiled=compiled, _numba_type_=numba.typeof(compiled))


def _dispatcher(function: Any, library: type, **options: bool) -> Any:
    class Pipeline(Compiler):
        def __init__(self, typing: Any, target: Any, _: Any, *others: Any) -> None:
            own = library(target.codegen(), function.__name__)
            own.enable_object_caching()
            super().__init__(typing, target, own, *others)

    targets = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
    compiled = CPUDispatcher(function, targetoptions=targets, pipeline_class=Pipeline)
    resolve = compiled.get_call_template
    compiled.get_call_template = lambda args, keywords: resolve([*map(_widen, args)], keywords)
    return compiled


def _widen(argument: Any) -> Any:
    """Pass every integer as int64, or a callee is compiled anew for each width and constant."""
    argument = numba.types.unliteral(argument)
    is_signed = isinstance(argument, numba.types.Integer) and argument.signed
    return numba.int64 if is_signed else argument


class _Library(JITCodeLibrary):
    _linking_libraries: list[Any]

    def add_ir_module(self, module: Any) -> None:
        """As it is. The kernel that it ends up in is verified and optimised as a whole."""
        self._final_module.link_in(llvm.parse_assembly(normalize_ir_text(str(module))))

    def gather(self, module: Any) -> None:
        """Link into a module all that this library calls, however indirectly."""
        called = list(dict.fromkeys(self._linking_libraries))
        for library in called:
            if isinstance(library, _RoutineLibrary):
                module.link_in(library._final_module, preserve=True)
                called += [x for x in dict.fromkeys(library._linking_libraries) if x not in called]
        for library in called:  # Numba's own code is dropped unless it is wanted, so it comes last
            if not isinstance(library, _RoutineLibrary):
                module.link_in(library._get_module_for_linking(), preserve=True)


class _RoutineLibrary(_Library):
    """A routine's own code, which never runs but as a part of a kernel."""

    codegen = SimpleNamespace(set_env=lambda *given: None)

    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        """For a caller that plain Numba compiles."""
        self.gather(module := self._final_module.clone())
        for function in module.functions:
            if not function.is_declaration:
                function.linkage = llvm.Linkage.linkonce_odr
        return module


class _KernelLibrary(_Library):
    def finalize(self) -> None:
        own = {function.name for function in self.get_defined_functions()}
        own |= {variable.name for variable in self._final_module.global_variables}
        self.gather(self._final_module)
        for variable in self._final_module.global_variables:  # which would each cost an import
            if variable.name.startswith("_ZN08NumbaEnv") and variable.name not in own:
                variable.linkage = llvm.Linkage.internal
        for function in self.get_defined_functions():
            if function.name.startswith("_ZN") and function.name not in own:
                function.linkage = llvm.Linkage.internal  # so that unused arguments can be dropped
                is_leaf = b"alwaysinline" in b"".join(function.attributes)
                if not is_leaf and sum(1 for _ in function.blocks) > LARGE:
                    function.add_function_attribute("noinline")
        self._linking_libraries = []
        super().finalize()

    def _optimize_final_module(self) -> None:
        """Clear away the clutter of lowering, and only then inline."""
        tidying, builder = llvm.create_new_module_pass_manager(), self._codegen._pass_builder()
        tidying.add_sroa_pass()
        tidying.add_ipsccp_pass()  # which finds the routines that cannot raise
        tidying.add_instruction_combine_pass()
        tidying.add_simplify_cfg_pass()
        tidying.add_refprune_pass()
        tidying.run(self._final_module, builder)
        optimising, builder = self._codegen._module_pass_manager()
        optimising.add_strip_non_debug_symbols_pass()  # names only slow its loading
        optimising.run(self._final_module, builder)
