"""Passwords that everyone knows: products' defaults, and those that say they are for development."""

from replaygate.inspectors.patterns import lazy

# One that people also choose for themselves, such as `admin` with a number, is left out.
_SHIPPED = frozenset(
    """minioadmin minio123 miniosecret rustfsadmin changeit changeme mysecretpassword my-secret-pw
    yourstrong(!)password yourstrong!passw0rd yourstrong@passw0rd prom-operator harbor12345 5ivel!fe
    cassandra neo4j elastic airflow superset keycloak grafana rabbitmq clickhouse localstack sonar
    raspberry vagrant bitnami tomcat masterkey nacos taosdata""".split()
)
_SERVICE = (
    "postgres(?:ql)?|pg|mysql|maria(?:db)?|mongo(?:db)?|redis|rabbit(?:mq)?|minio|oracle|elastic|wordpress"
    "|django|laravel|docker"
)
_PLACE = "dev(?:elop(?:ment|er)?)?|local(?:host|dev)?|test(?:ing)?|ci|insecure"
_NOUN = "pass(?:word|wd)?|pwd?|secret|key|token|admin|root|user|db|app|jwt|only"
_WORD = rf"(?:{_PLACE}|{_SERVICE}|{_NOUN})[_.-]?"
# Only these words, and no number but one that counts from 1: `dev-Xk29fq` and `devpass8841` may be real.
_FOR_DEVELOPMENT = lazy(
    rf"(?:{_WORD}){{0,3}}(?:{_PLACE})[_.-]?(?:{_WORD}){{0,3}}(?:1(?:2(?:3(?:4(?:56?)?)?)?)?)?!?"
    rf"|(?:{_SERVICE})(?:[_-]?(?:{_NOUN}))?"
)
_LONGEST = 64


def is_well_known(value: str) -> bool:
    value = value[: _LONGEST + 1].lower()
    return value in _SHIPPED or (len(value) <= _LONGEST and _FOR_DEVELOPMENT.fullmatch(value) is not None)
