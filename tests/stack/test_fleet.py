"""Small versions of benchmarks/fleet.py, whose audit fails if anything is lost, duplicated or left behind."""

from benchmarks.fleet import forty_teams, one_large_run


def test_several_teams_run_on_their_schedules(stack, openai, dispatcher, tmp_path):
    counted = forty_teams(stack, openai, dispatcher, tmp_path, teams=3, cases=2, delay=0)

    assert (counted["trials"], counted["model requests"]) == (18, 90)


def test_states_and_history_do_not_grow_with_the_trials_of_a_wave(stack, openai, dispatcher, tmp_path):
    counted = one_large_run(stack, openai, dispatcher, tmp_path, cases=5, repeat=8)

    assert counted["trials"] == 40
    assert counted["largest state, bytes"] < 200
    assert counted["most history events in a run"] < 40
