"""The spelling under which tissues are compared."""


def tissue_key(name: str) -> str:
    """`Prefrontal_Cortex` is `prefrontal cortex`, and `UBERON_0000955` is `uberon:0000955`."""
    key = " ".join(name.casefold().replace("_", " ").split())
    return key.replace(" ", ":") if key.startswith("uberon ") else key
