"""The `fewbits` command. Each command imports what it needs when it runs, so --help is instant."""

import itertools
import re
import sys

import click

from fewbits.cli import coding, models, project, streams
from fewbits.formats import methods
from fewbits.system.console import EXPECTED, explain, show_notices
from fewbits.system.startup import take_over
from fewbits.version import __version__

_BACKWARDS, _BUNDLE = {"-d", "--decompress"}, re.compile("-[cdfkqr]+")


def _as_command(words: list[str]) -> list[str]:
    """With no command, fewbits is a filter. tar gives -d after the user's own flags for
    compressing, which then mean nothing."""
    end = words.index("--") if "--" in words else len(words)
    flags = []
    for word in words[:end]:
        flags += [f"-{letter}" for letter in word[1:]] if _BUNDLE.fullmatch(word) else [word]
    if not _BACKWARDS & {*flags}:
        return ["compress", "-q", *words]
    spare = {*_BACKWARDS, *(f"--{flag}" for flag in methods.FLAGS), "--embed-model"}
    kept = (
        word
        for before, word in itertools.pairwise(["", *flags])
        if word not in spare and "--coder" not in (before, word.partition("=")[0])
    )
    return ["decompress", "-q", *kept, *words[end:]]


class _Group(click.Group):
    def parse_args(self, context: click.Context, args: list[str]) -> list[str]:
        own = {name for option in self.get_params(context) for name in option.opts}
        flagged = args and args[0].startswith("-") and args[0] not in own
        if flagged or (not args and sys.stdin and not sys.stdin.isatty()):
            context.meta[coding.FILTER], args = True, _as_command(args)
        return super().parse_args(context, args)

    def invoke(self, context: click.Context) -> object:
        take_over()
        show_notices()
        streams.guard_standard_output()
        try:
            return super().invoke(context)
        except click.UsageError as error:
            command = (error.ctx or context).command_path
            click.echo(f"fewbits: {error.format_message()} See `{command} --help`.", err=True)
            sys.exit(2)
        except BrokenPipeError:
            raise  # The reader left, and Click exits quietly.
        except EXPECTED as error:
            click.echo(f"fewbits: {explain(error)}", err=True)
            sys.exit(1)
        except KeyboardInterrupt:
            sys.exit(130)


@click.group(
    cls=_Group,
    commands=[*coding.COMMANDS, *models.COMMANDS, *project.COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__)
def main() -> None:
    """Compress with learned models: the built-in ones, or one trained on your own data.
    Nothing is lost unless a flag or a lossy model asks for that.

    With no command it is a filter, and -d decompresses, so `tar -I fewbits` works."""
