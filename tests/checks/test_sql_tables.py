import pytest

from replaygate.inspectors.sql import statement_tables
from tests.support import call, failures, row


@pytest.mark.parametrize(
    ("query", "tables"),
    [
        ("SELECT 1; SELECT 1 FROM dual", ""),
        ("SELECT * FROM ONLY staff", "staff"),
        ("SHOW COLUMNS FROM staff", "staff"),
        ("PRAGMA table_info(staff)", "staff"),
        (
            "SELECT (SELECT max(pay) FROM Staff) FROM a JOIN hr.b ON x WHERE y IN (SELECT y FROM c)",
            "a c hr.b staff",
        ),
        ("WITH o AS (SELECT * FROM a), p AS (SELECT * FROM o) SELECT * FROM P UNION SELECT * FROM o", "a"),
        ("WITH staff AS (SELECT * FROM staff) SELECT * FROM staff", "staff"),
        ("WITH a AS (SELECT * FROM b), b AS (SELECT 1) SELECT * FROM a", "b"),
        ("WITH RECURSIVE n AS (SELECT 1 UNION ALL SELECT * FROM n) SELECT * FROM n", ""),
        ("SELECT * FROM (WITH staff AS (SELECT 1) SELECT * FROM staff) x, staff", "staff"),
        ("WITH staff AS (SELECT 1) SELECT * FROM hr.staff", "hr.staff"),
        ('WITH "Staff" AS (SELECT 1) SELECT * FROM staff', "staff"),
        ("WITH staff AS (SELECT 1) DELETE FROM staff", "staff"),
        ("WITH n AS (SELECT * FROM b) INSERT INTO a (x) SELECT * FROM n", "a b"),
        ("INSERT INTO a WITH n AS (SELECT * FROM b) SELECT * FROM n", "a b"),
        ("DELETE o FROM a o JOIN b ON x", "a b"),
        ("UPDATE o SET x = 1 FROM a o", "a"),
        ("UPDATE staff SET x = (SELECT 1 FROM a staff)", "a staff"),
        ("MERGE INTO a USING b ON x WHEN MATCHED THEN DELETE", "a b"),
        ("SELECT * FROM a o FOR UPDATE OF o; TRUNCATE b, c; DROP TABLE d", "a b c d"),
        ("EXPLAIN SELECT * FROM `staff`", "staff"),
        ("SELECT * FROM generate_series(1, 3), unnest(x), json_each(y)", ""),
        ("SELECT * FROM dblink('a', 'b')", "dblink"),
        ("SELECT * FROM (TABLE staff) s", "staff"),
        ("SELECT 1 WHERE 1 IN staff", "staff"),
        ("SELECT 'FROM staff' FROM a -- JOIN b", "a"),
        ("BEGIN; COPY a FROM 'rows.csv'; COMMIT", "a"),
    ],
)
def test_the_tables_of_a_query(query, tables):
    assert sorted(statement_tables(query, None)) == tables.split()


@pytest.mark.parametrize(
    ("tables", "passing", "stopped"),
    [
        ({"allow": ["Orders", "shop.*"]}, "orders public.orders shop.items", "items archive.orders"),
        ({"allow": ["public.orders"]}, "orders", "main.orders"),
        ({"allow": []}, "", "orders"),
        (
            {"deny": ["staff", "hr.pay", "audit.*"]},
            "orders shop.pay",
            "staff hr.staff pay db.hr.pay audit.log",
        ),
        ({"allow": ["*"], "deny": ["staff"]}, "orders", "staff"),
    ],
)
def test_which_names_an_entry_covers(tables, passing, stopped):
    query = "SELECT * FROM " + ", ".join(f"{passing} {stopped}".split())
    found = failures(row(call("db", {"query": query})), sql={"arguments": ["query"], "tables": tables})
    assert sorted(found) == sorted(f"sql_table_not_allowed:{table}" for table in stopped.split())


def test_a_statement_whose_tables_are_hidden_is_undecidable():
    sql, record = {"arguments": ["query"], "allow": ["call"]}, row(call("db", {"query": "CALL tidy()"}))
    assert failures(record, sql=sql) == []
    assert failures(record, sql=sql | {"tables": {"deny": ["staff"]}}) == ["undecidable:db"]
