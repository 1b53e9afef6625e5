"""Tokens and passwords, for whoever has the data folder."""

from typing import Annotated

import typer

from lungmark.cli.terminal import open_site, output, printable
from lungmark.core.access import Role
from lungmark.problems import NotFound

_ALL = 1_000_000

token = typer.Typer(help="Create, list and revoke API tokens.", no_args_is_help=True)


@token.command()
def create(
    user: Annotated[str, typer.Option(help="Created if there is no such user.")],
    role: Annotated[Role | None, typer.Option(help="A new user's role; radiologist unless given.")] = None,
    label: Annotated[str, typer.Option(help="What the token is for.")] = "command line",
) -> None:
    """Print a new API token."""
    from lungmark.accounts import service

    with open_site().transaction() as db:
        secret = service.token_for(db, user, role, label)
    print(secret)


@token.command("list")
def list_() -> None:
    """List the tokens, without their secrets."""
    from lungmark.accounts import service

    with open_site().transaction() as db:
        for each in service.list_tokens(db, None, _ALL, 0)[0]:
            owner = each.user.name if each.user else ""
            output.print(printable(f"{each.id}  {each.created_at:%Y-%m-%d}  {owner}  {each.label}"))


@token.command()
def revoke(token_id: Annotated[int, typer.Argument(min=1, max=2**31 - 1)]) -> None:
    """Revoke a token, by its number in the list."""
    from lungmark.accounts import service

    with open_site().transaction() as db:
        service.revoke_token(db, None, token_id)


def password_link(user: str) -> None:
    """Print the path of a one-time link at which a user sets a new password."""
    from lungmark.accounts import passwords, service

    with open_site().transaction() as db:
        found = service.user_named(db, user)
        if found is None:
            raise NotFound(f'There is no user named "{user}".')
        path = passwords.new_link(db, found.id)
    print(path)
