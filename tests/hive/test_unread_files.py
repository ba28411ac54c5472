"""Files that a source does not read in full are counted and shown."""

from harness.bad_rows import ids_in, json_table


def test_a_file_that_grows_after_it_was_read(inlet, tmp_path):
    script = json_table(
        tmp_path, "id INT", {"id": 1}, options=", 'source.monitor-interval' = '1 s'"
    )
    script += """CREATE TABLE dst (id INT)
        WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'parquet');
        INSERT INTO dst SELECT * FROM src;"""
    assert "not read in full" not in inlet.run(script, "--catch-up").stderr
    [file] = (tmp_path / "in").iterdir()
    with file.open("a") as lines:
        lines.write('{"id": 2}\n')
    log = inlet.run(script, "--catch-up").stderr
    assert f"{file} has changed since it was read" in log
    assert "1 file not read in full" in log
    assert inlet.status()[0]["sources"][0]["unread_files"] == 1
    assert "1 file not read in full" in inlet.command("status").stdout
    assert ids_in(tmp_path / "out") == [1]
