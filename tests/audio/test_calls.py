"""Spoken calls to an agent whose timing is exact."""

import re
import time
import wave
from base64 import b64encode
from io import BytesIO
from math import log10
from types import SimpleNamespace

import audioop
import pytest

import dryline as package
from dryline.checks.timing import YieldsWithin
from dryline.model.audio import Sound
from dryline.speech.aloud import as_spoken
from dryline.speech.timing import measure
from dryline.speech.utterances import promises_more
from tests.audio.conftest import findings, said
from tests.fakes.openai import call, scripted
from tests.fakes.server import DeadServer, Reply
from tests.support.teams import scripted_case

LONG = "word " * 35 + "end."
BOOKED = [{"tool": "book", "result": {"status": "booked"}}]


def case(*checks, script=("Hi you.",), **more):
    return scripted_case(*checks or [{"never": "book"}], script=script, **more)


def use(tool, **args):
    return lambda call: call.use(tool, **args)


def test_a_call_is_played_as_twilio_would_and_its_write_is_blocked_or_mocked(run_aloud, agent, dispatcher):
    agent.moves["Book 8 5 0 0 3."] = [use("book", zip="85003"), "You're booked."]
    context = {"calling_from": "602 555 0100", "variables": {"plan": 2}}
    mocked = case({"succeeded": "book"}, {"says": "booked"}, script=["Book 85003."], mocks=BOOKED, context=context)

    ran = run_aloud(mocked, case({"attempted": "book"}, script=["Book 85003."]), dispatcher={"url": dispatcher.url})

    assert ([each["status"] for each in ran.trials], dispatcher.requests) == (["pass", "fail"], [])
    assert said(ran.trials[0]) == [(0, "Hello there."), (1, "Book 85003."), (1, "book"), (1, "You're booked.")]
    assert "the agent claimed" in findings(ran.trials[1], "fail")[0]
    [call] = [each for each in agent.calls if "plan" in each.start["customParameters"]]
    assert call.start["customParameters"].items() >= {("plan", "2"), ("calling_from", "+16025550100")}
    assert [each.get("mark", each["event"]) for each in call.events] == [
        {"name": "Hello there."},
        {"name": "You're booked."},
        "stop",
    ]


@pytest.mark.parametrize(("delay", "status"), [(0.3, "pass"), (1.4, "fail")])
def test_a_reply_is_timed_within_40_ms(run_aloud, agent, delay, status):
    agent.manner.delay = delay

    [trial] = run_aloud(case({"replies_within": 1}, script=["One.", "Two.", "Three."])).trials

    delays = trial["audio"]["reply_delays_ms"]
    assert (len(delays), trial["status"]) == (3, status)
    assert abs(min(delays) - delay * 1000) <= 40  # A busy machine makes the agent itself late for some.


@pytest.mark.parametrize(("yields_after", "status"), [(0.3, "pass"), (None, "fail")])
def test_an_agent_that_will_not_yield_is_caught(run_aloud, agent, yields_after, status):
    agent.manner.yields_after, agent.moves["Hi you."] = yields_after, [LONG]
    audio = {"interrupt": {"turn": 1, "say": "No, I said on Tuesday please."}}

    [trial] = run_aloud(
        case({"yields_within": 1}, {"says": "You said No"}, script=["Hi you.", "Next."], audio=audio)
    ).trials

    assert (trial["status"], len(findings(trial, "fail"))) == (status, status == "fail")
    assert said(trial)[-2:] == [(3, "Next."), (3, "You said Next.")]


def test_an_agent_that_pauses_and_then_talks_over_the_caller_has_not_yielded():
    spans = [("agent", 0, 1300, "speech"), ("caller", 1000, 4000, "interruption"), ("agent", 2400, 2600, "speech")]
    audio = measure([Sound(role=role, start_ms=a, end_ms=b, turn=1, kind=kind) for role, a, b, kind in spans])
    evidence = SimpleNamespace(outcome=SimpleNamespace(audio=audio), caller_turns=[])

    found = YieldsWithin(yields_within=1).evaluate(evidence)

    assert (found.status, found.actual) == ("fail", "it paused, and then spoke over the caller until 1.60 s")


@pytest.mark.parametrize(("yields_after", "effect", "status"), [(0.3, "ignored", "pass"), (0.1, "stopped", "fail")])
def test_a_backchannel_must_not_stop_the_agent(run_aloud, agent, yields_after, effect, status):
    agent.manner.yields_after, agent.moves["Hi you."] = yields_after, [LONG]

    [trial] = run_aloud(case(audio={"backchannel": {"turn": 1}})).trials

    assert (trial["audio"]["backchannel"], trial["status"], len(said(trial))) == (effect, status, 3)


def test_dead_air_is_the_agents_but_our_callers_thinking_is_not(run_aloud, agent, openai, speech):
    def slow_caller(body):
        time.sleep(2.5)
        return "Goodbye. [HANG UP]"

    openai.models["caller"] = slow_caller
    agent.moves["Wait."] = ["One moment please.", 0.4, use("book"), 2.5, "All done."]
    agent.moves["Anyone?"] = []
    thinking = {"caller": {"goal": "Leave."}, "checks": [{"max_silence": 2}]}
    models = speech.models | {"caller": {"name": "caller", "base_url": openai.base_url}}

    slow, tool, mute = run_aloud(
        thinking,
        case({"max_silence": 2}, script=["Wait."], mocks=BOOKED),
        case(script=["Anyone?"]),
        models=models,
        config={"timeout_seconds": 4},
    ).trials

    assert (slow["status"], said(slow)[-1]) == ("pass", (1, "You said Goodbye."))
    assert said(tool)[2:] == [(1, "One moment please."), (1, "book"), (1, "All done.")]
    assert findings(tool, "fail")[0].startswith("max_silence: 2.0: the longest silence was 2.")
    assert findings(mute, "fail") == ['the agent was silent: the caller gave up waiting after "Anyone?"']


def test_a_transfer_ends_the_call_after_its_announcement(run_aloud, agent):
    agent.moves["Hi you."] = [use("transferCall"), "I am putting you through."]

    [trial] = run_aloud(case({"transferred": True}, {"says": "through"}, script=["Hi you.", "Never said."])).trials

    assert (trial["status"], trial["ended_by"], said(trial)[-1]) == ("pass", "transfer", (1, "transferCall"))


def test_a_bad_line_is_the_same_for_one_seed_and_as_bad_as_asked(team_for, speech, agent):
    line, words = {"noise_db": 15, "frame_loss": 0.2, "voice": "onyx", "speed": 1.25}, "word " * 29 + "end."
    agent.speech = type("Deaf", (), {"sound_of": speech.sound_of, "text_of": lambda _: "something"})

    def callers_sound(**audio):
        folder = team_for({"a": case(script=[words], audio=audio)}, suites={"noisy": {"audio": line}})
        report = package.Client().run(folder, audio=True, repeat=1, suite="noisy")
        [trial] = report.cases[0].trials
        with wave.open(BytesIO(report.recording(trial.id))) as file:
            assert (file.getnchannels(), file.getnframes()) == (2, trial.audio.recorded_ms * 8)
            left = audioop.tomono(file.readframes(file.getnframes()), 2, 1, 0)
        [sound] = [each for each in trial.audio.sounds if each.role == "caller"]
        return left[: sound.start_ms * 16], left[sound.start_ms * 16 : sound.end_ms * 16]

    (noise, first), (_, again), (_, other) = callers_sound(), callers_sound(), callers_sound(seed=2)

    def heard(pcm):
        return [frame for start in range(0, len(pcm), 320) if any(frame := pcm[start : start + 320])]

    assert first == again != other
    assert 0.65 < len(heard(first)) * 320 / len(first) < 0.92
    assert 20 * log10(audioop.rms(b"".join(heard(first)), 2) / audioop.rms(b"".join(heard(noise)), 2)) == pytest.approx(
        15, abs=1
    )
    assert [(each["voice"], each["speed"]) for each in speech.spoken()] == [("onyx", 1.25)]  # Once, for three runs.


def test_a_failure_of_hearing_is_named_and_set_beside_the_result_by_text(run_aloud, dryline, agent, openai):
    agent.moves["My ZIP is 8 5 0 0 3."] = [use("book", zip="85013"), "Anything else?"]
    openai.models["agent"] = scripted(call("book", zip="85003"), "Anything else?")
    by_text = {"platform": "prompt", "model": {"name": "agent", "base_url": openai.base_url}, "prompt": "Book."}
    booking = case(
        {"succeeded": "book", "args": {"zip": "85003"}},
        {"replies_within": 9},
        script=["My ZIP is 85003."],
        mocks=BOOKED,
    )
    team = {"configs": {"live": agent.config, "text": by_text}, "default_config": "live"}
    folder = run_aloud(booking, options=["--config", "text"], **team).folder

    as_text = dryline("run", folder, "--config", "text", "--repeat", 1)
    aloud = run_aloud(booking, **team)

    assert (as_text.code, "note: timing is not checked by text" in as_text.out, aloud.code) == (0, True, 1)
    assert "the agent misheard: the caller said 85003, and book got 85013" in aloud.out
    assert "by text, this case passes: on config text" in aloud.out


def test_what_we_may_have_misheard_is_not_the_agents_failure(run_aloud, agent, speech):
    agent.moves = {"Fee?": ["The fee is just $89 today."], "Name?": ["You are Dana Whitfield."], "Sum?": ["It is $99."]}
    speech.hears = {
        "The fee is just $89 today.": "The tea is a sign.",
        "You are Dana Whitfield.": "You are Dana Witfield.",
    }
    speech.unsure = {"The fee is just $89 today."}
    asked = {"Fee?": "$89", "Name?": "Dana Whitfield", "Sum?": "$89"}

    trials = run_aloud(*(case({"says": words}, script=[line]) for line, words in asked.items())).trials

    assert [each["status"] for each in trials] == ["error", "error", "fail"]
    assert all("our own transcription of the agent is in doubt" in findings(each, "error")[0] for each in trials[:2])


def test_only_a_hang_up_that_is_in_order_is_no_error(run_aloud, agent):
    agent.moves = {
        "Drop.": [lambda call: call.socket.close(1011, "crashed")],
        "Close.": [lambda call: call.socket.close()],
        "Leave.": ["Goodbye now.", lambda call: call.socket.close()],
        "Babble.": [lambda call: call.socket.send("not JSON")],
    }

    dropped, closed, left, babbled = run_aloud(*(case(script=[line, "More."]) for line in agent.moves)).trials

    assert ("dropped the call" in dropped["error"], "crashed" in dropped["error"]) == (True, True)
    assert "with no goodbye" in closed["error"]
    assert (left["status"], left["ended_by"], said(left)[-1]) == ("pass", "agent", (1, "Goodbye now."))
    assert (babbled["status"], "which Twilio would not play" in babbled["agent_fault"]) == ("fail", True)
    assert dropped["audio"]["recorded_ms"] > 0


@pytest.mark.parametrize(
    ("route", "reply", "cause"),
    [
        ("speech", Reply({"error": {"message": "no such voice"}}, 400), "the speech model .* no such voice"),
        ("speech", Reply(b"ID3 an MP3 file"), "answered with something other than a WAV file"),
        ("transcriptions", Reply({}), "the transcription model .* answered with no 'text'"),
    ],
)
def test_a_broken_speech_endpoint_is_an_error_and_the_call_is_ended(run_aloud, agent, speech, route, reply, cause):
    working = speech.behaviour
    speech.behaviour = lambda seen: reply if seen.path.endswith(route) else working(seen)

    ran = run_aloud(case())

    assert (ran.code, bool(re.search(cause, ran.trials[0]["error"]))) == (3, True)
    assert [each.events[-1]["event"] for each in agent.calls] == ["stop"] * 3 * (route != "speech")


def test_an_unreachable_socket_is_an_error(run_aloud, dispatcher):
    with DeadServer() as dead:
        causes = {
            dead.url: "could not be opened (ConnectionRefusedError)",
            dispatcher.url: "refused the WebSocket with HTTP 200",
        }
        for url, cause in causes.items():
            ran = run_aloud(case(), config={"url": url.replace("http", "ws")})

            assert (ran.code, cause in ran.out) == (3, True), ran.out


@pytest.mark.parametrize(
    ("its_case", "team", "why"),
    [
        (case(), {"models": {}}, "--audio needs a 'speech' model"),
        (case(), {"config": {"url": "https://example.com/twiml"}}, "give a WebSocket's address"),
        (case(), {"configs": {"live": {"platform": "http", "url": "http://127.0.0.1:1"}}}, "has no voice"),
        (case({"yields_within": 1}), {}, "'yields_within' needs an 'interrupt'"),
        (case(audio={"interrupt": {"turn": 2, "say": "No."}}), {}, "the script ends before turn 2"),
        (case(audio={"frame_loss": 5}), {}, "audio.frame_loss"),
        (case({"replies_within": "soon"}), {}, "replies_within"),
    ],
)
def test_what_cannot_be_spoken_is_refused_before_any_call(run_aloud, agent, its_case, team, why):
    ran = run_aloud(its_case, **team)

    assert (ran.code, why in ran.err, agent.calls) == (2, True, []), ran.err


def test_an_agent_that_takes_only_audio_is_not_run_by_text(dryline, team_for):
    ran = dryline("run", team_for({"a": case()}))

    assert (ran.code, "Add --audio" in ran.err) == (2, True)


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("It is 85003.", "It is 8 5 0 0 3."),
        ("Call (602) 555-0100 or 602.555.0101", "Call 6 0 2, 5 5 5, 0 1 0 0 or 6 0 2, 5 5 5, 0 1 0 1"),
        ("+16025550100", "1, 6 0 2, 5 5 5, 0 1 0 0"),
        ("1482 Alder Court, unit 4007, code K7X204", "14 82 Alder Court, unit 4 0 0 7, code K 7 X 2 0 4"),
        ("$12500 or 1,250.50 on 2027-07-06 at 10:30, since 2019, for a12345@example.com", None),
    ],
)
def test_digits_are_spoken_as_a_caller_would(written, spoken):
    assert as_spoken(written) == (spoken or written)


def test_an_agent_is_heard_out_before_the_caller_hangs_up(team_for, agent):
    agent.moves = {
        "Book.": ["Sure.", 1.8, use("book"), "All right?"],
        "Wait.": ["One moment please."],
        "Floor?": ["It is on the second floor."],
    }
    cases = {line[:-1]: case(script=[line], audio={"end_of_turn": None}) for line in agent.moves}

    report = package.Client().run(team_for(cases, {"timeout_seconds": 6}), audio=True, repeat=1)

    failed = {each.id: [*each.failed] for each in report.cases}
    assert failed == {"Book": ["never: book"], "Wait": ["the agent was silent"], "Floor": []}


def test_sound_that_only_ran_out_is_no_yield(run_aloud, agent):
    agent.manner.yields_after, agent.moves["Hi you."] = None, ["word " * 13 + "end."]
    agent.manner.delay = 1.2

    [trial] = run_aloud(case({"yields_within": 2}, audio={"interrupt": {"turn": 1, "say": "No no, wait now."}})).trials

    assert "it came to the end of a sentence by itself" in findings(trial, "error")[0]


def test_a_hum_that_comes_in_fits_is_not_speech(run_aloud, agent, speech):
    def hum(call):
        sound = audioop.lin2ulaw(audioop.mul(audioop.ulaw2lin(speech.sound_of("A hum."), 2), 2, 0.11), 2)
        call.send("media", payload=b64encode(sound).decode())

    agent.moves[""] = [hum, 0.26, hum, 0.26, hum, 0.26, hum, "Hello there."]

    [trial] = run_aloud(case()).trials

    greeting = trial["audio"]["sounds"][0]
    assert greeting["end_ms"] - greeting["start_ms"] == 200


def test_a_nudge_that_our_slow_caller_provoked_is_not_the_agents_failure(run_aloud, agent, openai, speech):
    openai.models["caller"] = lambda body: time.sleep(5) or "Goodbye. [HANG UP]"
    agent.moves[""] = ["Who is it?", 4, "Are you still there?"]
    models = speech.models | {"caller": {"name": "caller", "base_url": openai.base_url}}
    waiting = {"caller": {"goal": "Leave."}, "checks": [{"never_says": "still there"}, {"never_says": "You said"}]}

    [trial] = run_aloud(waiting, models=models).trials

    assert "our own caller was so slow" in findings(trial, "error")[0]
    assert len(openai.requests) == 1


def test_check_finds_what_an_audio_run_would_refuse(dryline, team_for):
    ran = dryline("check", team_for({"a": case({"yields_within": 1})}, models={}))

    assert (ran.code, "needs an 'interrupt'" in ran.out + ran.err, "'speech' model" in ran.out + ran.err) == (
        2,
        True,
        True,
    )


@pytest.mark.parametrize(
    ("line", "is_promise"),
    [
        ("One moment, please.", True),
        ("Sure. Let me check that for you", True),
        ("Let me check, yes, Tuesday is open.", False),
        ("Let me see the fee is 89 dollars.", False),
        ("Let me know if you need a second opinion.", False),
        ("Could you hold on?", False),
    ],
)
def test_only_a_plain_request_to_wait_leaves_a_reply_due(line, is_promise):
    assert promises_more(line) == is_promise
