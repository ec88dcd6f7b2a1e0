import jax.monitoring
import pytest


@pytest.fixture
def compilations():
    """A list that gains an entry whenever JAX builds or loads a program."""
    seen = []

    def note(event, _seconds, **_):
        if event.endswith("backend_compile_duration"):
            seen.append(event)

    jax.monitoring.register_event_duration_secs_listener(note)
    yield seen
    jax.monitoring.unregister_event_duration_listener(note)
