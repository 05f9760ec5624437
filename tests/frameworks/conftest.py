import functools
import os
from contextlib import ExitStack, closing

import pytest

from tests.frameworks.harness import ALL, App, scripted_model


@pytest.fixture(scope="module")
def apps(tmp_path_factory):
    with scripted_model() as requests, ExitStack() as workers, pytest.MonkeyPatch.context() as patch:
        patch.setenv("NEWS_URL", os.environ["OPENAI_BASE_URL"] + "/news")

        @functools.cache
        def app(framework):
            return workers.enter_context(closing(App(tmp_path_factory.mktemp("app"), framework, requests)))

        yield app


@pytest.fixture(params=ALL)
def app(request, apps):
    return apps(request.param)
