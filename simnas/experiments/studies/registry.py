"""Every study by name. The modules of this folder are searched, so none needs to be listed."""

from importlib import import_module
from pkgutil import iter_modules

from simnas.experiments import studies
from simnas.experiments.studies.study import Study
from simnas.support.errors import unknown

_MODULES = [import_module(f"{studies.__name__}.{m.name}") for m in iter_modules(studies.__path__)]

STUDIES: dict[str, Study] = {
    module.STUDY.name: module.STUDY for module in _MODULES if hasattr(module, "STUDY")
}


def study_named(name: str) -> Study:
    if name not in STUDIES:
        raise unknown("study", name, STUDIES)
    return STUDIES[name]
