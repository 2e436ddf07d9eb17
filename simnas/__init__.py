"""simnas: neural architecture search on similarity networks.

`__init__.pyi` lists the public names. Each is imported when it is first used, so optional extras
are needed only by those who use them.
"""

from typing import Any

import lazy_loader

from simnas.support.errors import require_extra
from simnas.version import VERSION

__version__ = VERSION

_EXTRA_OF = {
    "Classifier": "torch",
    "ImageData": "torch",
    "OptunaSampler": "optuna",
    "Trainer": "torch",
    "naswot": "torch",
    "synflow": "torch",
}
_import_name, _, _PUBLIC = lazy_loader.attach_stub(__name__, __file__)

# The names that need an extra are left out, so that `from simnas import *` always works.
__all__ = [name for name in _PUBLIC if name not in _EXTRA_OF]


def __getattr__(name: str) -> Any:
    """Import a public name, or say which extra it needs."""
    if name in _EXTRA_OF:
        require_extra(_EXTRA_OF[name], name)
    return _import_name(name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
