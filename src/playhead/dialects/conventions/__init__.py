"""One file for each convention. Every module here that defines `DIALECT` is used."""

import pkgutil
from importlib import import_module

from playhead.dialects.dialect import Dialect

DIALECTS: list[Dialect] = sorted(
    (import_module(module.name).DIALECT for module in pkgutil.iter_modules(__path__, f"{__name__}.")),
    key=lambda dialect: (dialect.rank, dialect.name),
)
