"""The command that builds a recipe."""

from typing import Annotated

from typer import Argument, Exit, Option

from genefloor.commands.common.groups import build
from genefloor.commands.common.options import Jobs, Out, Scheduler, Store
from genefloor.errors import SOME_FAILED, StoreError
from genefloor.notes import note


@build.command("recipe")
def build_recipe(
    recipe: Annotated[str, Argument(metavar="FILE.toml|public")],
    dry_run: Annotated[
        bool, Option("--dry-run", help="List every problem, and what would be built.")
    ] = False,
    mirror: Annotated[
        str | None, Option(metavar="URL", help="Download the sources' paths from this host.")
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    out: Out = None,
    store: Store = None,
) -> None:
    """Build what a recipe declares and has changed. `public` downloads a real brain ranking.

    Steps run side by side, by default in one process for each core.

    Example: genefloor build recipe public
    """
    from genefloor.builders.recipes.running import build_recipe
    from genefloor.commands.common.answers import answer
    from genefloor.executors import executor_for
    from genefloor.parallel import thread_count

    with executor_for(thread_count() if jobs is None else jobs, scheduler) as executor:
        steps = build_recipe(recipe, dry_run=dry_run, mirror=mirror, executor=executor, store=store)
    answer(None, steps, out)
    statuses = steps["exit_status"].to_pylist()
    if all(statuses) or StoreError.exit_status in statuses:
        raise Exit(max(statuses))
    if any(statuses):
        raise Exit(SOME_FAILED)
    if not dry_run:
        note("The draft is up to date. `genefloor release publish NAME` makes it a release.")
