"""What `inlet status` says of a job that could not start."""


def mirror_script(inlet, source):
    return f"""
        {source.table("t", "id INT, PRIMARY KEY (id) NOT ENFORCED", {"password": "${PW}"})}
        CREATE TABLE mirror (id INT, PRIMARY KEY (id) NOT ENFORCED)
          WITH ('connector' = 'hudi', 'path' = '{inlet.directory}/mirror');
        INSERT INTO mirror SELECT * FROM t;"""


def test_a_wrong_password_for_mysql_shows_in_the_status(inlet, mysql, source):
    source.run("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    script = inlet.script_file(mirror_script(inlet, source))
    inlet.run(script, "--catch-up", vars={"PW": mysql.server.password})
    [before] = inlet.status()

    assert inlet.run(script, "--catch-up", vars={"PW": "outdated"}, check=False).exit_code == 1
    [job] = inlet.status()
    assert job["state"] == "failed"
    assert "Access denied" in job["problem"]
    assert job["last_commit_time"] == before["last_commit_time"]
    assert "lag unknown" in inlet.command("status").stdout

    inlet.run(script, "--catch-up", vars={"PW": mysql.server.password})
    assert [(job["state"], job["problem"]) for job in inlet.status()] == [("stopped", "")]


def topic_script(topic, path):
    return f"""
        {topic.table("t", "id INT")}
        CREATE TABLE copy (id INT)
          WITH ('connector' = 'filesystem', 'path' = '{path}', 'format' = 'json');
        INSERT INTO copy SELECT * FROM t;"""


def test_a_wrong_key_for_s3_shows_in_the_status(inlet, kafka, s3):
    script = inlet.script_file(topic_script(kafka.create_topic(), s3.new_directory()))
    inlet.run(script, "--catch-up", *s3.flags)
    inlet.run(script, "--catch-up", *s3.flags, "-Ds3.secret-key=outdated", check=False)
    [job] = inlet.status()
    assert job["state"] == "failed"
    assert "s3.secret-key" in job["problem"]


def test_a_failure_before_the_job_is_planned_shows_in_the_status(inlet, kafka, s3):
    catalog = f"CREATE CATALOG c WITH ('type' = 'hudi', 'catalog.path' = '{s3.new_directory()}');"
    topic = kafka.create_topic()
    script = inlet.script_file(catalog + topic_script(topic, inlet.directory / "copy"))
    inlet.run(script, "--catch-up", *s3.flags)
    inlet.run(topic_script(topic, inlet.directory / "other"), "--catch-up")
    inlet.run(script, "--catch-up", *s3.flags, "-Ds3.secret-key=outdated", check=False)
    assert sorted((job["state"], "s3.secret-key" in job["problem"]) for job in inlet.status()) == [
        ("failed", True),
        ("stopped", False),
    ]


def test_a_second_instance_leaves_the_status_of_the_first(inlet, kafka):
    script = inlet.script_file(topic_script(kafka.create_topic(), inlet.directory / "copy"))
    first = inlet.start(script)
    first.until(inlet.status)
    assert inlet.run(script, check=False).exit_code == 1
    assert [(job["state"], job["problem"]) for job in inlet.status()] == [("running", "")]
