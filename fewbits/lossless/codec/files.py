"""Image files in and out, for the methods `lossless` and `original`."""

import operator
from collections.abc import Sequence

from fewbits.errors import FewbitsError
from fewbits.formats.coding import Job, Options, Summary
from fewbits.lossless.codec import body, original
from fewbits.lossless.codec.description import Description
from fewbits.lossless.limits import MAX_ERROR
from fewbits.rasters import writing
from fewbits.rasters.arrays import Axes
from fewbits.rasters.stack import Stack
from fewbits.system.transfer import Sink, read_up_to, write_all


def checked_error(error: int | None) -> int:
    if not hasattr(error or 0, "__index__") or not 0 <= operator.index(error or 0) <= MAX_ERROR:
        raise FewbitsError(
            f"the maximum error is {error}; use a whole number from 0 to {MAX_ERROR}"
        )
    return operator.index(error or 0)


def _note(error: int) -> str:
    return f"each sample within {error}" if error else "exact"


def _kept(format: str, data: bytes) -> Summary:
    return Summary(len(data), "byte", f"the {format} file itself")


def _write(sink: Sink, stacks: Sequence[Stack], format: str, error: int) -> Summary:
    write_all(sink, writing.write(stacks, format))
    note = "written with JPEG's loss" if format == "JPEG" else _note(error)
    return Summary(sum(each.pixels for each in stacks), "pixel", note)


class Lossless:
    def encode(self, job: Job, sink: Sink, options: Options) -> Summary:
        from fewbits.rasters import reading  # Decoding need not wait for Pillow.

        error, whole = checked_error(options.max_error), bool(options.flags.get("lossless"))
        if whole and error:
            raise FewbitsError("--lossless and --max-error exclude each other; give one of them")
        data, keeps = read_up_to(job.source), whole or options.keep_metadata
        try:
            format = reading.identify(data)
            # Their samples are whatever a decoder makes of them.
            if keeps and not error and format in ("JPEG", "AVIF", "HEIF"):
                write_all(sink, original.pack(job.header, format, data))
                return _kept(format, data)
            stacks = reading.read(data) if keeps else reading.anonymous(reading.read(data))
            decoded_as = writing.fitting_format(stacks, format)
        except FewbitsError as refusal:
            reason = str(refusal).partition(";")[0]
            raise FewbitsError(
                f"{reason}; plain `fewbits compress` keeps any file exactly"
            ) from None
        described = Description(decoded_as, Axes.usual_for(stacks), error, stacks)
        pixels = described.pixels
        coded = body.pack(
            job.model, job.header, described, lambda n: job.progress(n * len(data) // pixels)
        )
        if keeps and len(kept := original.pack(job.header, format, data)) < len(coded):
            write_all(sink, kept)
            return _kept(format, data)
        write_all(sink, coded)
        advice = "; --lossless would keep the smaller input as it is" * (
            len(coded) > len(data) + 20
        )
        return Summary(pixels, "pixel", _note(error) + advice)

    def decode(self, job: Job, sink: Sink | None, name: str) -> Summary:
        writing.format_for(name, "PNG")  # A wrong name should cost no decoding.
        found = body.unpack(job.model, job.header, read_up_to(job.source), job.progress)
        if sink is None:
            return Summary(found.pixels, "pixel", _note(found.error))
        return _write(sink, found.stacks, writing.format_for(name, found.format), found.error)


class Original(Lossless):
    def decode(self, job: Job, sink: Sink | None, name: str) -> Summary:
        format, data = original.unpack(job.header, job.source)
        if sink is not None and (wanted := writing.format_for(name, format)) != format:
            from fewbits.rasters import reading

            return _write(sink, reading.read(data), wanted, 0)
        if sink is not None:
            write_all(sink, data)
        return _kept(format, data)


LOSSLESS, ORIGINAL = Lossless(), Original()
