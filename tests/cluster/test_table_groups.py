import pymr


def test_a_tables_groups_are_reduced_on_the_cluster(client, tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("k,v,w\nc,NA,x\n" + "".join(f"k{i % 3},{i},y{i}\n" for i in range(50)))
    table = pymr.table(path)
    wanted = [("count", None), ("sum", "v"), ("max", "w"), ("count", "v")]
    before = client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)
    totals = pymr.reduce_by_key("sum", table["k"], table["v"], engine=client)
    assert client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) > before
    assert list(totals.items()) == [("c", None), ("k0", 408), ("k1", 425), ("k2", 392)]
    assert table.group(["k"], wanted, engine=client) == table.group(["k"], wanted)
