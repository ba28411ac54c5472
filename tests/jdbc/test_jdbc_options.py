"""URLs, their parameters and TLS, and the secrets in them."""

import pytest

from harness.bad_rows import error_of
from harness.certificates import make_authority
from harness.jdbc import JdbcDatabase, on_both, only_mysql, only_postgres, with_clause

MYSQL_URL = "jdbc:mysql://127.0.0.1:1/shop"
POSTGRES_URL = "jdbc:postgresql://127.0.0.1:1/shop"
NO_LOGIN = {"username": None, "password": None}


def read(db, options):
    return db.table("t", "n INT", options) + "SELECT * FROM t"


@pytest.mark.parametrize(
    ("options", "columns", "message"),
    [
        (
            {"url": "jdbc:oracle:thin:scott/tiger@127.0.0.1:1:orcl"},
            "",
            "jdbc:oracle database is not",
        ),
        ({"url": "jdbc:mariadb://127.0.0.1:1/shop"}, "", "write the URL as jdbc:mysql://"),
        ({"url": "jdbc:mysql:loadbalance://127.0.0.1:1/shop"}, "", "this form of a jdbc:mysql URL"),
        ({"url": "mysql://me:tiger@127.0.0.1:1/shop"}, "", "the URL must be jdbc:mysql://"),
        ({"url": "jdbc:mysql://me:ti/tiger@127.0.0.1:1/shop"}, "", "no valid host and port"),
        ({"url": "jdbc:mysql://127.0.0.1:1,127.0.0.1:2/shop"}, "", "several hosts"),
        ({"url": "jdbc:mysql://127.0.0.1:1"}, "", "names no database"),
        ({"url": f"{MYSQL_URL}?password=a&tiger"}, "", "write & as %26"),
        ({"url": f"{MYSQL_URL}?sessionVariables=a=1"}, "", "'sessionVariables' is not supported"),
        ({"url": f"{MYSQL_URL}?sslmode=REQUIRED"}, "", "did you mean 'sslMode'?"),
        ({"url": f"{MYSQL_URL}?useSSL=perhaps"}, "", "useSSL"),
        ({"url": f"{MYSQL_URL}?trustCertificateKeyStoreUrl=file:a"}, "", "'inlet.mysql.ssl.ca'"),
        ({"url": f"{MYSQL_URL}?serverTimezone=Mars"}, "", "the URL's serverTimezone"),
        ({"url": f"{POSTGRES_URL}?socketFactory=a.B"}, "", "'socketFactory' is not supported"),
        ({"url": f"{POSTGRES_URL}?sslmode=strict"}, "", "verify-full"),
        ({"username": None}, "", "set 'username' and 'password'"),
        ({"scan.partition.num": 2}, "", "a partitioned scan needs all of"),
        ({"connection.max-retry-timeout": "1 ms"}, "", "must be at least 1 s"),
        ({"table": "t"}, "", "unknown option for connector 'jdbc'"),
        ({}, ", a ARRAY<INT>", "which MySQL at 127.0.0.1:1 has no type for"),
        ({"url": POSTGRES_URL}, ", m MAP<INT, INT>", "which PostgreSQL at 127.0.0.1:1 has no type"),
        ({}, ", ts TIMESTAMP(9)", "at most 6 digits"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(inlet, options, columns, message):
    chosen = {"connector": "jdbc", "url": MYSQL_URL, "table-name": "t", "username": "me", **options}
    script = f"CREATE TEMPORARY TABLE t (n INT{columns}) {with_clause(chosen)};\nSELECT * FROM t"
    error = error_of(inlet, script)
    assert message in error
    assert "tiger" not in error


@on_both
def test_the_parameters_and_options_that_scripts_have_are_taken(inlet, db):
    db.run("CREATE TABLE t AS SELECT 1 AS n")
    parameters = "useUnicode=true&characterEncoding=utf-8&useSSL=false&serverTimezone=GMT+8"
    parameters += (
        "&allowPublicKeyRetrieval=true&amp;rewriteBatchedStatements=true&autoReconnect=true"
    )
    parameters += db.pick(
        mysql="&zeroDateTimeBehavior=convertToNull&connectTimeout=5000",
        postgres="&stringtype=unspecified&sslmode=disable&prepareThreshold=0&ApplicationName=a",
    )
    options = {
        "url": f"{db.url}?{parameters}",
        "driver": "com.mysql.cj.jdbc.Driver",
        "scan.fetch-size": 100,
        "sink.buffer-flush.max-rows": 1,
        "sink.parallelism": 2,
    }
    assert inlet.query(read(db, options) + " WHERE n = 1") == [{"n": 1}]
    legacy = {"type": "jdbc", "url": db.url, "table": "t", **db.login()}
    clause = with_clause({f"connector.{key}": value for key, value in legacy.items()})
    assert inlet.query(f"CREATE TEMPORARY TABLE t (n INT) {clause}; SELECT * FROM t") == [{"n": 1}]


@only_postgres
def test_the_next_host_is_tried(inlet, db):
    db.run("CREATE TABLE t AS SELECT 1 AS n")
    url = db.url.replace("://", "://127.0.0.1:1,") + "?targetServerType=primary"
    assert inlet.query(read(db, {"url": url})) == [{"n": 1}]


@on_both
def test_a_password_in_the_url_is_used_and_shown_nowhere(inlet, db, kafka):
    db.run("CREATE TABLE t (n INT)")
    user, password = db.server.user, db.server.password
    topic = kafka.create_topic()
    topic.produce({"n": 1})
    for url in (
        f"{db.url}?user={user}&password={password}",
        db.url.replace("://", f"://{user}:{password}@"),
    ):
        table = db.table("t", "n INT", {"url": url, **NO_LOGIN})
        insert = "INSERT INTO t SELECT * FROM src"
        script = (
            f"{topic.table('src', 'n INT')}{table} SHOW CREATE TABLE t; EXPLAIN {insert}; {insert}"
        )
        result = inlet.run(script, "--catch-up")
        shown = [result.stdout, result.stderr, str(inlet.status())]
        for wrong in (url.replace(db.name, "nowhere"), url.replace(user, "nobody", 1)):
            shown.append(error_of(inlet, read(db, {"url": wrong, **NO_LOGIN})))
        shown.append(
            error_of(
                inlet, table.replace("\n", " ").replace("'table-name'", "'tbl'") + "SELECT * FROM t"
            )
        )
        assert password not in "".join(shown)
    assert db.rows("t") == [(1,)]
    stored = [path for path in inlet.home.rglob("*") if path.is_file()]
    assert not [path for path in stored if password.encode() in path.read_bytes()]


@only_postgres
def test_a_catalog_hands_on_the_variable_and_not_its_secret(inlet, db):
    db.run("CREATE TABLE t AS SELECT 1 AS n")
    script = db.catalog("c", {"password": "${PASSWORD}"})
    script += f"CREATE TABLE copy LIKE c.{db.name}.t; SHOW CREATE TABLE copy; SELECT * FROM copy"
    result = inlet.run(script, "--output", "jsonl", vars={"PASSWORD": db.server.password})
    assert "'password' = '${PASSWORD}'" in result.stdout
    assert result.rows[-1] == {"n": 1}
    shown = inlet.run(f"{db.catalog('c')} SHOW CREATE CATALOG c; SHOW CREATE TABLE c.{db.name}.t")
    assert db.server.password not in shown.stdout


@only_mysql
def test_mysql_uses_tls_as_the_url_says(inlet, db, tmp_path):
    db.run("CREATE TABLE t AS SELECT 1 AS n")
    user = f"u{db.name}"
    db.run(f"CREATE USER {user} IDENTIFIED BY 'pw' REQUIRE SSL", f"GRANT SELECT ON t TO {user}")

    def script(parameters, authority=None):
        login = {"username": user, "password": "pw", "inlet.mysql.ssl.ca": authority}
        return read(db, {"url": db.url + parameters, **login})

    own = db.server.directory / "data" / "ca.pem"
    assert inlet.query(script("")) == [{"n": 1}]
    assert inlet.query(script("?sslMode=VERIFY_CA", own)) == [{"n": 1}]
    assert "whether the account requires TLS" in error_of(inlet, script("?useSSL=false"))
    assert "is not trusted" in error_of(inlet, script("?verifyServerCertificate=true"))
    assert "is not trusted" in error_of(inlet, script("?sslMode=VERIFY_IDENTITY", own))
    other = make_authority(tmp_path / "other").certificate
    assert "is not trusted" in error_of(inlet, script("", other))


def test_postgres_uses_tls_as_the_url_says(inlet, private_stack, tmp_path):
    db = JdbcDatabase(private_stack, "postgres")
    db.run("CREATE VIEW t AS SELECT ssl::int AS n FROM pg_stat_ssl WHERE pid = pg_backend_pid()")

    def script(parameters):
        return read(db, {"url": f"{db.url}?{parameters}"})

    assert "see the URL's sslmode" in error_of(inlet, script("sslmode=require"))
    own, other = make_authority(tmp_path / "own"), make_authority(tmp_path / "other")
    own.key.chmod(0o600)
    db.run(
        "ALTER SYSTEM SET ssl = on",
        f"ALTER SYSTEM SET ssl_cert_file = '{own.certificate}'",
        f"ALTER SYSTEM SET ssl_key_file = '{own.key}'",
    )
    db.server.restart()
    assert inlet.query(script("sslmode=disable")) == [{"n": 0}]
    assert inlet.query(script("")) == [{"n": 1}]
    assert inlet.query(script(f"sslmode=verify-ca&sslrootcert={own.certificate}")) == [{"n": 1}]
    for parameters in (
        f"sslmode=verify-ca&sslrootcert={other.certificate}",
        f"ssl=true&sslrootcert={own.certificate}",  # The certificate is for another name.
    ):
        assert "see the URL's sslmode" in error_of(inlet, script(parameters))


def test_a_password_with_signs_is_masked_whole(inlet):
    options = f"'connector' = 'jdbc', 'url' = '{MYSQL_URL}?password=a;tiger @x&user=me'"
    shown = inlet.run(f"CREATE TEMPORARY TABLE t (n INT) WITH ({options}); SHOW CREATE TABLE t")
    assert "password=******&user=me" in shown.stdout
    error = error_of(inlet, f"CREATE TEMPORARY TABLE t (n INT) WITH ({options} 'oops')")
    assert "'oops'" in error
    assert "tiger" not in error
