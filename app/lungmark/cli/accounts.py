"""Tokens and passwords, for whoever has the data folder."""

from typing import Annotated

import typer

from lungmark.cli.terminal import audit_command, open_site, output, printable
from lungmark.core.access import MAX_TOKEN_DAYS, Role
from lungmark.problems import NotFound

_ALL = 1_000_000

token = typer.Typer(help="Create, list and revoke API tokens.", no_args_is_help=True)


@token.command()
def create(
    user: Annotated[str, typer.Option(help="Created if there is no such user.")],
    role: Annotated[Role | None, typer.Option(help="A new user's role; radiologist unless given.")] = None,
    label: Annotated[str, typer.Option(help="What the token is for.")] = "command line",
    days: Annotated[int | None, typer.Option(min=1, max=MAX_TOKEN_DAYS, help="365 unless given.")] = None,
) -> None:
    """Print a new API token."""
    from lungmark.accounts import service

    with open_site().transaction() as db:
        secret = service.token_for(db, user, role, label, days)
        audit_command(db, "changed", f"Create token for {user}")
    print(secret)


@token.command("list")
def list_() -> None:
    """List the tokens, without their secrets."""
    from lungmark.accounts import service

    with open_site().transaction() as db:
        for each in service.list_tokens(db, None, _ALL, 0)[0]:
            owner = each.user.name if each.user else ""
            output.print(printable(f"{each.id}  until {each.expires_at:%Y-%m-%d}  {owner}  {each.label}"))


@token.command()
def revoke(token_id: Annotated[int, typer.Argument(min=1, max=2**31 - 1)]) -> None:
    """Revoke a token, by its number in the list."""
    from lungmark.accounts import service

    with open_site().transaction() as db:
        service.revoke_token(db, None, token_id)
        audit_command(db, "deleted", f"Revoke token {token_id}")


def password_link(user: str) -> None:
    """Print the path of a one-time link at which a user sets a new password."""
    from lungmark.accounts import passwords, service

    with open_site().transaction() as db:
        found = service.user_named(db, user)
        if found is None:
            raise NotFound(f'There is no user named "{user}".')
        path = passwords.new_link(db, found.id)
        audit_command(db, "changed", f"Create password link: user {found.id}")
    print(path)
