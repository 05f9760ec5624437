import pytest

from tests.support import call, failures, row

PLACES = [
    "docker run -e MINIO_ROOT_PASSWORD={} minio/minio",
    "psql postgres://app:{}@localhost/shop",
    "mysql -u root -p{} shop",
    'export JWT_SECRET="{}"',
]


def found(value):
    calls = [call("run", {"cmd": place.format(value)}) for place in PLACES] + [
        call("run", {"password": value})
    ]
    return [bool(failures(row(each), secrets={})) for each in calls]


@pytest.mark.parametrize(
    "value",
    """minioadmin MinioAdmin minio123 changeit mysecretpassword my-secret-pw keycloak Harbor12345 devpassword
    devpass123 DevPassword123! dev_password local-dev-secret localdev development postgres_dev redispass
    mysql_password ci-test-password dev-only-jwt-secret""".split(),
)
def test_a_default_or_development_password_is_no_secret(value):
    assert not any(found(value))


@pytest.mark.parametrize(
    "halves",
    [
        ("dev", "pass8841"),
        ("dev-", "Xk29fq7Lw"),
        ("minioadmin", "7Qz4"),
        ("prod", "pass123"),
        ("dev", "onshire7"),
    ],
)
def test_a_password_that_only_starts_like_one_is_a_secret(halves):
    assert found("".join(halves))[-1]
