"""Write attributes as Terraform did before format 4."""

import zlib


def flatten(attributes, *, map_count="%", hashed=False, prefix=""):
    """`hashed` indexes lists as sets are. A dict in a list is a block, and any other is a map."""
    flat = {}
    for name, value in attributes.items():
        if isinstance(value, dict):
            flat[f"{prefix}{name}.{map_count}"] = str(len(value))
            flat |= {f"{prefix}{name}.{key}": item for key, item in value.items()}
        elif isinstance(value, list):
            flat[f"{prefix}{name}.#"] = str(len(value))
            for position, item in enumerate(value):
                index = f"{name}.{zlib.crc32(repr((position, item)).encode()) if hashed else position}"
                members = (
                    {f"{index}.{key}": v for key, v in item.items()}
                    if isinstance(item, dict)
                    else {index: item}
                )
                flat |= flatten(members, map_count=map_count, hashed=hashed, prefix=prefix)
        elif value is not None:
            flat[prefix + name] = str(value).lower() if isinstance(value, bool) else str(value)
    return flat
