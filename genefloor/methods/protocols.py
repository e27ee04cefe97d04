"""The biotypes that each kind of library cannot capture, following Bgee's practice."""

import re

from genefloor.errors import InputError

_LONG_NONCODING = (
    r"(macro_|bidirectional_promoter_)?li?nc_?RNA|antisense(_RNA)?|sense_(intronic|overlapping)"
    r"|3prime_overlapping_ncRNA|processed_transcript"
)
_RIBOSOMAL = r"(Mt_)?rRNA|rRNA_pseudogene"
_SMALL = rf"{_RIBOSOMAL}|(Mt_t|t|s|sn|sno|sc|sca|pi|nc|misc_|vault_|Y_)RNA|ribozyme|TEC|other"
_MICRO = r"(pre_)?miRNA"
_MESSENGER = r"protein_coding|(IG|TR)_\w+|\w*pseudogene"

_NOT_CAPTURED = {
    "polyA": (_LONG_NONCODING, _SMALL, _MICRO, r"translated_\w+_pseudogene"),
    "ribo-minus": (_RIBOSOMAL,),
    "lncRNA": (_MESSENGER, _SMALL, _MICRO),
    "miRNA": (_MESSENGER, _SMALL, _LONG_NONCODING),
    "circRNA": (_MESSENGER, _SMALL, _MICRO, _LONG_NONCODING),
}
PROTOCOLS = tuple(_NOT_CAPTURED)


def protocol_named(name: str) -> str:
    """The protocol's own spelling: `poly(A)` is `polyA`."""
    for protocol in PROTOCOLS:
        if re.sub("[^a-z]", "", protocol.lower()) == re.sub("[^a-z]", "", name.lower()):
            return protocol
    raise InputError(f"There is no protocol {name!r}. Choose from {', '.join(PROTOCOLS)}.")


def not_captured(protocol: str) -> str:
    """A regular expression for the biotypes that may be on without the protocol seeing them."""
    return f"^({'|'.join(_NOT_CAPTURED[protocol_named(protocol)])})$"
