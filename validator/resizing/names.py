"""What the name of an argument or a constant says about it."""

import re

from .records import Role

# The first pattern that matches a name, with its words joined by `_`, gives its role.
_ROLES: list[tuple[Role, str]] = [
    ("channels", r"growth_rate|kernel_channels"),
    ("fixed", r"kernel(size)?(?!s)|k_?(size|sz|width)|filter_(size|len\w*)|strides?|pad\w*|dilation(?!_ch)|window|win"),
    ("fixed", r"(pool|patch|block|group|chunk)\w*?_size|axis|axes|seed|device|idx|index|top_?k|ignore\w*|ndims?"),
    ("fixed", r"(up|down)?scale|resize|factor|ratio|rates?|reduction|expansion|mult\w*|radix|cardinality|radius|order"),
    ("fixed", r"n?groups?|(n|num|number)_?(of_)?(\w+_)?(layers?|blocks?|levels?|iter\w*|stages?|bits|\w+sampl\w+ing)"),
    ("fixed", r"alpha|beta|gamma|eps\w*|temperature|margin|threshold|sigma\d*|lambd\w*|dropout|p|(min|max)_val\w*"),
    ("features", r"head_(dim|size|channels)|(d|dim|size|per)_head"),
    ("heads", r"(n|num)?heads?"),
    ("batch", r"batch\w*|bs|bsz"),
    ("classes", r"n?class(es)?|labels?|vocab|tagset|n?actions?|n_?words|n?tokens?"),
    ("channels", r"\w*chan\w*|\w*planes?|chs?|chn|n?filters|fmaps|c|c\d|cin|cout|nc|nf"),
    ("sequence", r"seq\w*|len|length|ctx|steps|frames"),
    ("image", r"height|width|(img|image)_(size|shape)"),
    ("features", r"\w*dim\w*|\w*feat\w*|\w*hid\w*|\w*emb\w*|\w*size|d|units|n?in(puts?|p)?|n?out(puts?)?|nx"),
]
_PATTERNS = [(role, re.compile(rf"(^|_)({pattern})(_|\d*$)")) for role, pattern in _ROLES]


def role_of_name(name: str) -> Role | None:
    """The role that `name` suggests: `channels` for `inChannels`, `fixed` for `stride`, and None for `n`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
    return next((role for role, pattern in _PATTERNS if pattern.search(words)), None)
