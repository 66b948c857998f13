"""Shopify's own schema, and the cost of a query. The schema is fetched once, from Shopify's npm package."""

import gzip
import hashlib
import json
import os
import shutil
import subprocess
import tarfile
import tempfile
from functools import cache
from pathlib import Path

import filelock
import platformdirs
import pytest
from graphql import build_client_schema, get_named_type, is_leaf_type, value_from_ast_untyped

VERSION = "2026-10"
PACKAGE = "@shopify/dev-mcp@1.16.0"
SHA256 = "4663c79229028e98f825a09d5f04ec6c3736331b740ce50260f9ffac10709474"


@cache
def schema():
    path = platformdirs.user_cache_path("factdesk-tests", ensure_exists=True) / f"shopify-{VERSION}.json.gz"
    with filelock.FileLock(f"{path}.lock"):
        if not path.exists():
            path.write_bytes(_download())
    # graphql-core is stricter than Shopify about interfaces.
    return build_client_schema(json.loads(gzip.decompress(path.read_bytes()))["data"], assume_valid=True)


def _download():
    if not shutil.which("npm"):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Shopify's schema is fetched with npm.")
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["npm", "pack", "--silent", PACKAGE], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        (packed,) = Path(folder).glob("*.tgz")
        assert hashlib.sha256(packed.read_bytes()).hexdigest() == SHA256
        with tarfile.open(packed) as archive:
            return archive.extractfile(f"package/dist/data/admin_{VERSION}.json.gz").read()


def cost(selection_set, parent, variables):
    """An object is 1, and a connection 2 plus each node in full. Shopify charges no more than that."""
    total = 0
    for node in selection_set.selections:
        if node.kind == "inline_fragment":
            total += cost(node.selection_set, schema().type_map[node.type_condition.name.value], variables)
            continue
        kind = get_named_type(parent.fields[node.name.value].type)
        if is_leaf_type(kind) or node.name.value == "pageInfo":
            continue
        inner = cost(node.selection_set, kind, variables)
        if kind.name.endswith("Connection"):
            first = {each.name.value: value_from_ast_untyped(each.value, variables) for each in node.arguments}["first"]
            assert first <= 250
            total += 2 + first * inner
        else:
            total += 1 + inner
    return total
