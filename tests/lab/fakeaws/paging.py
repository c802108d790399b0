"""One page of a listing."""


def page(items, marker, size, most):
    """Return the page's items, and the marker of the next page if there is one."""
    at = int(marker or 0)
    end = at + min(int(size or most), most)
    return items[at:end], str(end) if items[end:] else None
