"""Serves OAuthLib's client credentials grant at /token, and a resource that needs its token elsewhere."""

import base64
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from oauthlib.oauth2 import BackendApplicationServer, RequestValidator

address, port, client_id, client_secret = sys.argv[1:]
issued = set()


class Validator(RequestValidator):
    def authenticate_client(self, request):
        request.client = SimpleNamespace(client_id=client_id)
        return request.headers.get("Authorization") == "Basic " + base64.b64encode(f"{client_id}:{client_secret}".encode()).decode()

    def validate_grant_type(self, client_id, grant_type, client, request):
        return grant_type == "client_credentials"

    def validate_scopes(self, client_id, scopes, client, request):
        return scopes == ["orders"]

    def save_bearer_token(self, token, request):
        issued.add(token["access_token"])
        print("issued", token["access_token"], flush=True)

    def validate_bearer_token(self, token, scopes, request):
        return token in issued


oauth = BackendApplicationServer(Validator())


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        form = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.answer(*oauth.create_token_response(self.path, "POST", form, dict(self.headers)))

    def do_GET(self):
        valid, _ = oauth.verify_request(self.path, "GET", None, dict(self.headers))
        self.answer({}, "", 200 if valid else 401)

    def answer(self, headers, body, status):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())


server = ThreadingHTTPServer((address, int(port)), Handler)
print("ready", flush=True)
server.serve_forever()
