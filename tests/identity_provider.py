"""Someone else's OpenID Connect provider, on loopback: Glewlwyd."""

import json
import secrets
import shutil
import sqlite3
import subprocess
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx2
from joserfc.jwk import RSAKey

from tests.peers import free_port
from tests.servers import wait_for

SCHEMA = Path("/usr/share/dbconfig-common/data/glewlwyd/install/sqlite3")
GLEWLWYD = SCHEMA.exists() and shutil.which("glewlwyd")
# The schema gives this to the user `admin`, which leaves that name taken.
PASSWORD = "password"
SCOPES = ["openid", "profile"]

CONFIGURATION = """
port = {port}
bind_address = "127.0.0.1"
external_url = "http://127.0.0.1:{port}"
api_prefix = "api"
login_url = "login.html"
log_mode = "console"
cookie_secure = 0
user_module_path = "/usr/lib/glewlwyd/user"
client_module_path = "/usr/lib/glewlwyd/client"
user_auth_scheme_module_path = "/usr/lib/glewlwyd/scheme"
plugin_module_path = "/usr/lib/glewlwyd/plugin"
database = {{ type = "sqlite3"; path = "{database}"; }}
"""


class Provider:
    """It knows one confidential client, which must use PKCE and return to `redirect_uri`."""

    def __init__(self, folder, redirect_uri):
        self.folder, self.redirect_uri, port = folder, redirect_uri, free_port()
        self.api = f"http://127.0.0.1:{port}/api"
        self.issuer = f"{self.api}/oidc"
        self.client_id, self.client_secret = "lungmark", secrets.token_urlsafe()
        database = folder / "glewlwyd.db"
        (folder / "glewlwyd.conf").write_text(CONFIGURATION.format(port=port, database=database))
        users = {
            "use-glewlwyd-connection": True,
            "pbkdf2-iterations": 1000,
            "data-format": {"groups": {"multiple": True, "read": True, "write": True}},
        }
        with closing(sqlite3.connect(database)) as connection, connection:
            connection.executescript(f"BEGIN; {SCHEMA.read_text()}")
            connection.execute("UPDATE g_user_module_instance SET gumi_parameters = ?", [json.dumps(users)])

    def __enter__(self):
        def answers():
            assert self.process.poll() is None, (self.folder / "glewlwyd.log").read_text()
            with suppress(httpx2.TransportError):
                return httpx2.get(self.api, trust_env=False)

        with (self.folder / "glewlwyd.log").open("a") as log:
            command = [GLEWLWYD, "--config-file", self.folder / "glewlwyd.conf"]
            self.process = subprocess.Popen(command, stdout=log, stderr=log)
        try:
            wait_for(answers, every_s=0.05)
            self._register_client()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def set_user(self, name, groups):
        assert name != "admin", "That is the provider's own administrator"
        user = {"username": name, "password": PASSWORD, "scope": SCOPES, "groups": list(groups)}
        with self._browser("admin") as admin:
            if admin.get(f"/user/{name}").is_success:
                admin.put(f"/user/{name}", json=user).raise_for_status()
            else:
                admin.post("/user/", json=user).raise_for_status()

    def authorize(self, url, name):
        """Sign in and consent as the provider's own page does. Returns where it then sends the browser."""
        with self._browser(name) as browser:
            browser.put(f"/auth/grant/{self.client_id}", json={"scope": " ".join(SCOPES)}).raise_for_status()
            return browser.get(f"{url}&g_continue").headers["location"]

    @contextmanager
    def _browser(self, name):
        with httpx2.Client(base_url=self.api, trust_env=False, timeout=90) as browser:
            browser.post("/auth/", json={"username": name, "password": PASSWORD}).raise_for_status()
            yield browser

    def _register_client(self):
        key = RSAKey.generate_key(2048, {"alg": "RS256"}, auto_kid=True)
        claims = {"preferred_username": "username", "groups": "groups"}
        protocol = {
            "iss": self.issuer,
            "jwks-private": json.dumps({"keys": [key.as_dict(private=True)]}),
            "allowed-scope": SCOPES,
            "access-token-duration": 3600,
            "auth-type-code-enabled": True,
            "pkce-allowed": True,
            "pkce-required": True,
            "claims": [
                {"name": claim, "user-property": source, "type": "string", "mandatory": True}
                for claim, source in claims.items()
            ],
        }
        client = {
            "client_id": self.client_id,
            "client_secret": self.client_secret,
            "confidential": True,
            "redirect_uri": [self.redirect_uri],
            "authorization_type": ["code"],
            "token_endpoint_auth_method": ["client_secret_basic"],
        }
        plugin = {"module": "oidc", "name": "oidc", "parameters": protocol}
        with self._browser("admin") as admin:
            admin.post("/scope/", json={"name": "profile", "password_required": True}).raise_for_status()
            admin.post("/mod/plugin/", json=plugin).raise_for_status()
            admin.post("/client/", json=client).raise_for_status()
