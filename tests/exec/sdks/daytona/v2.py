from types import SimpleNamespace

from stand_in import logged

Resources = logged("Resources", is_method=False)(SimpleNamespace)
