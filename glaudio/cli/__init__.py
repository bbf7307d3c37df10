"""The ``glaudio`` command. Commands are thin, and import their heavy work only when they run."""

import logging
from typing import Any

import click

from glaudio import __version__
from glaudio.cli import inspection, stages, workflow
from glaudio.errors import GLAudioError, printable


class Printer(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        is_warning = record.levelno >= logging.WARNING
        click.echo(("Warning: " if is_warning else "") + printable(record.getMessage()), err=is_warning)


class Commands(click.Group):
    """Prints the library's log, and turns a user's mistake into a message without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        logger, printer = logging.getLogger("glaudio"), Printer()
        level = logger.level
        logger.setLevel(logging.INFO)
        logger.addHandler(printer)
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            error.ctx = None  # The message alone, without the usage text.
            raise
        except BrokenPipeError:
            raise
        except (GLAudioError, OSError) as error:
            raise click.ClickException(printable(str(error))) from None
        except MemoryError:
            raise click.ClickException("The machine ran out of memory. Lower --memory, or use a larger one.") from None
        finally:
            logger.removeHandler(printer)
            logger.setLevel(level)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__)
def main() -> None:
    """Graph learning on precomputed waves. `fit` does it all; `prepare`, `encode` and `train` are its stages."""


for command in (workflow.fit, workflow.predict, workflow.evaluate, workflow.init):
    main.add_command(command)
for command in (stages.prepare, stages.encode, stages.train, stages.tune):
    main.add_command(command)
for command in (inspection.compare, inspection.info, inspection.plot, inspection.listen):
    main.add_command(command)
