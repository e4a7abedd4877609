"""Algorithms that are commands or queues, brokers, and what can go wrong with them."""

import json
import pickle
import shlex
import socket
import sys
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest
from support import errors, load

import teamsmith
from teamsmith.explorer.cluster.bundle import pack
from teamsmith.middleware import activemq, launcher
from teamsmith.middleware.activemq import PrivateBroker, broker_status
from teamsmith.middleware.broker import Address, Connection
from teamsmith.model import limits
from teamsmith.programs.network import free_ports
from teamsmith.programs.supervisor import is_alive

pytestmark = pytest.mark.slow

A = "robot a : Rover at (0, 0) m   metric far = a.distance\n"
PROGRAM = """\
import json, os, subprocess, sys, time
def say(type, **fields): print(json.dumps({"type": type, **fields}), flush=True)
def hear(): return json.loads(input())
def finish():
    say("done", turn=0)
    while True: say("done", turn=hear()["turn"])
start = hear()
"""
READY = "say('ready', protocol=1)\n"
GO = READY + "say('go_to', robot='a', place=[start['settings'].get('reach', 3), 0]); finish()"
PASSWORD = "sesame-4711"
needs_broker = pytest.mark.skipif(not broker_status().usable, reason=broker_status().detail)


def program(script, more=""):
    Path("peer.py").write_text(PROGRAM + script)
    return load(f'{A}algorithm x = "command: {shlex.quote(sys.executable)} -I -S peer.py" {more}')


def descendants():
    return set(filter(is_alive, psutil.Process().children(recursive=True)))


@pytest.fixture(autouse=True)
def nothing_is_left_behind():
    before = descendants()
    yield
    assert descendants() <= before


@pytest.fixture(scope="module")
def broker():
    with closing(PrivateBroker()) as private:
        yield private.address


def test_a_command_gets_its_settings_and_is_noisy_unless_it_says_otherwise():
    run = program(GO, "{ reach 5 m }").run()
    assert run.metrics["far"] == pytest.approx(5) and run.noisy


def test_a_line_just_past_the_limit_fails_the_run(monkeypatch):
    monkeypatch.setattr(limits, "MESSAGE_BYTES", 1000)
    assert "more than 1,000 bytes" in program(READY + "say('cancel_timer', name='x' * 1000); finish()").run().error


def test_it_hears_only_what_it_subscribes_to(capfd):
    script = """say('subscribe', events=['timer']); say('go_to', robot='a', place=[1, 0])
say('set_timer', name='t', delay=9, data={'k': [1, None]}); say('done', turn=0)
timer = hear(); say('ask', robot='a'); print(timer['data'], round(hear()['value']['position'][0], 6), file=sys.stderr)
say('done', turn=1.0); say('done', turn=hear()['turn'], used_seed=False)"""
    run = program(READY + script).run()
    assert (run.status, run.noisy) == ("ok", False) and "{'k': [1, None]} 1.0" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("sys.exit('out of luck')", "ended with exit code 1. Its log ends:\n  out of luck"),
        ("print('Hello!')", "'Hello!': that is not JSON"),
        ("say('ready', protocol=2)", "it speaks protocol 2, and this teamsmith speaks 1"),
        ("finish()", "must come first"),
        (READY + "print([1])", 'a command is an object with a "type"'),
        (READY + "say('goto')", "no command 'goto'. Did you mean 'go_to'?"),
        (READY + "say('go_to', robot='a', place=[1, 0], sped=1)", "no field 'sped'. Did you mean 'speed'?"),
        (READY + "say('go_to', robot='a', place=[1])", "a place is a site's name or [x, y]"),
        (READY + "say('wait', robot='a', seconds='3')", "'seconds' must be a valid number"),
        (READY + "say('wait', robot='a', seconds=-1)", "must be at least 0"),
        (READY + "say('stop', robot='A')", "no robot 'A'. Did you mean 'a'?"),
        (READY + "say('ask')", "ask for a robot"),
        (READY + "say('report', robot='a', topic='t', data={'$type': 'x'})", '"$type" is reserved'),
        (READY + "say('done', turn=0); say('done', turn=0)", "this is turn 1"),
        (READY + "say('done', turn=0); hear(); say('stop', robot='a')", "the run is over"),
        (READY + "while True: say('stop', robot='a')", "with more than 50 commands"),
        (READY + "say('fail', error='no plan')", "no plan"),
    ],
)
def test_a_faulty_program_fails_the_run(script, said, monkeypatch):
    monkeypatch.setattr(limits, "COMMANDS_PER_EVENT", 50)
    run = program(script).run()
    assert run.status == "failed" and said in run.error and not run.metrics


def test_a_silent_program_and_its_child_are_ended(monkeypatch):
    monkeypatch.setenv("TEAMSMITH_ALGORITHM_PATIENCE", "1.5")
    script = "print(subprocess.Popen(['sleep', '99'], start_new_session=True).pid, file=sys.stderr); time.sleep(99)"
    said, child = program(script).run().error.split("\n")
    assert "algorithm x has not answered for 1.5 s" in said and not psutil.pid_exists(int(child))


def test_a_missing_program_or_file(cli):
    mission = load(A + 'algorithm x = "command: no-such-program --plan=gone.js -m some.mod 0.5"')
    assert {warning.message for warning in mission.warnings} == {
        "there is no program 'no-such-program' on PATH",
        "there is no file gone.js beside the model",
    }
    for command in ("run", "explore"):
        result = cli(command, mission.path)
        assert result.code == 2 and "algorithm x cannot be started" in result.err
    assert not mission.generate("python").files and not Path("m.study").exists()


@pytest.mark.parametrize("code", ["command:", "command: node 'a", "queue: a b", "queue:"])
def test_ill_formed_code(code):
    assert "command: node nearest.js" in errors(f'algorithm x = "{code}"')[0].suggestion


def test_a_named_file_counts_in_identity():
    mission = program(GO)
    first = mission.explore(workers=1, final_repeats=0).rank().best.metrics["far"]
    Path("peer.py").write_text(PROGRAM + GO.replace(", 3)", ", 4)"))
    assert (first, mission.explore(workers=1, final_repeats=0).rank().best.metrics["far"]) == pytest.approx((3, 4))


def test_a_program_beside_the_model_travels_to_a_cluster(tmp_path_factory):
    Path("peer").write_text(f"#!{sys.executable} -IS\n{PROGRAM}{GO}")
    assert "not executable" in load(A + 'algorithm x = "command: ./peer"').warnings[0].message
    Path("peer").chmod(0o755)
    mission = teamsmith.load("m.mission")
    packed = pack(mission._evaluator("embedded"))
    Path("peer").unlink()
    evaluator = pickle.loads(packed).unpack(tmp_path_factory.mktemp("worker"))
    assert evaluator.run(mission.design(), {}, 0).metrics["far"] == pytest.approx(3)


@pytest.mark.parametrize("middleware", ["", "stdoi", "stomp://h", "stomp://u:{}@h:x", "stomp://u:1/{}@h:1", "u:{}@h:1"])
def test_a_bad_middleware_is_refused_without_quoting_it(middleware, cli):
    result = cli("run", "healthcare", "--middleware", middleware.format(PASSWORD))
    assert result.code == 2 and "stomp://[USER:PASSWORD@]HOST:PORT" in result.err and PASSWORD not in result.err


def test_a_password_can_come_from_the_environment(monkeypatch):
    monkeypatch.setenv("TEAMSMITH_BROKER_PASSWORD", PASSWORD)
    assert Address.parse("stomp://me@[::1]:5") == Address("::1", 5, "me", PASSWORD)
    assert Address.parse("stomp://me:a%2Fb@127.0.0.1:5").password == "a/b"


def test_an_unreachable_broker(cli):
    place = f"127.0.0.1:{free_ports(1)[0]}"
    result = cli("run", "healthcare", "--middleware", f"stomp://me:{PASSWORD}@{place}")
    assert (result.code, result.err) == (1, f"error: cannot reach a broker at stomp://{place}\n")


@pytest.mark.parametrize(
    ("reply", "said"),
    [(f"ERROR\nmessage:{PASSWORD} is wrong\n\n\0", "refused: ... is wrong"), ("", "as a STOMP broker")],
)
def test_a_server_that_does_not_let_it_in(reply, said, cli, monkeypatch):
    def serve():
        with server.accept()[0] as client:
            heard.append(client.recv(4096))
            client.sendall(reply.encode())
            while client.recv(4096):
                pass

    monkeypatch.setenv("TEAMSMITH_ALGORITHM_PATIENCE", "1")
    heard = []
    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        result = cli("run", "healthcare", "--middleware", f"stomp://me:{PASSWORD}@127.0.0.1:{server.getsockname()[1]}")
    assert result.code == 1 and said in result.err and PASSWORD not in result.err and PASSWORD.encode() in heard[0]


def test_rabbitmq_is_refused_by_name():
    def serve():
        with server.accept()[0] as client:
            client.recv(4096)
            client.sendall(b"CONNECTED\nserver:RabbitMQ/3.10.8\nversion:1.1\n\n\0")
            client.recv(4096)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        with pytest.raises(teamsmith.TeamsmithError, match="is RabbitMQ, which lacks"):
            Connection(Address(*server.getsockname()), 5)


def test_a_connection_outlasts_a_silence_longer_than_its_handshake_may_take():
    def serve():
        with server.accept()[0] as client:
            for reply in (b"CONNECTED\nversion:1.1\n\n\0", b"RECEIPT\nreceipt-id:subscribed\n\n\0"):
                client.recv(4096)
                client.sendall(reply)
            time.sleep(2.5)
            client.sendall(b"MESSAGE\n\nlate\0")
            client.recv(4096)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        with closing(Connection(Address(*server.getsockname()), 2)) as connection:
            connection.subscribe("/queue/slow")
            assert connection.receive(30).body == b"late"


def test_a_missing_activemq(cli, monkeypatch):
    monkeypatch.setenv("TEAMSMITH_ACTIVEMQ", str(Path.cwd()))
    result = cli("run", "healthcare", "--middleware", "activemq")
    assert not broker_status().usable and result.code == 2 and "where TEAMSMITH_ACTIVEMQ points" in result.err


def test_a_queue_needs_an_address(cli):
    result = cli("explore", load(A + 'algorithm x = "queue: planner"').path, "--middleware", "activemq")
    assert result.code == 2 and "needs the address of its broker" in result.err


@needs_broker
def test_one_private_broker_serves_a_search_with_the_same_results():
    def watch(done, planned):
        for process in descendants() - before:
            with suppress(psutil.NoSuchProcess):  # an algorithm's process may have just ended
                if process.name() == "java":
                    listening = (each for each in process.net_connections() if each.status == psutil.CONN_LISTEN)
                    brokers[process.pid] = [each.laddr.ip.removeprefix("::ffff:") for each in listening]

    brokers, before = {}, descendants()
    mission = teamsmith.load("healthcare", pick="energy_aware")
    options = {"strategy": "random", "budget": 2, "final_repeats": 0, "workers": 2}
    through = mission.explore("a.study", middleware="activemq", progress=watch, **options).runs()
    assert list(through) == list(mission.explore("b.study", **options).runs())
    assert list(brokers.values()) == [["127.0.0.1"]]


@needs_broker
def test_a_command_reaches_a_broker_and_no_password_leaks(broker, cli):
    script = "print(open(f'/proc/{os.getppid()}/cmdline').read(), os.environ, file=sys.stderr)\n"
    address = f"stomp://me:{PASSWORD}@{broker.host}:{broker.port}"
    mission = program((script if sys.platform == "linux" else "") + GO)
    arguments = ("--middleware", address, "--record", "kept", "--workers", 1, "--final-repeats", 0, "--json")
    result = cli("explore", mission.path, *arguments)
    assert result.json["ranking"][0]["metrics"]["far"] == pytest.approx(3)
    assert "middleware.relay" in result.err or sys.platform != "linux"
    written = b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file())
    assert b"go_to" in written and PASSWORD not in result.out + result.err + written.decode("latin-1")


@needs_broker
def test_a_crash_behind_the_relay(broker):
    error = program(READY + "print('oh no', file=sys.stderr); os._exit(7)").run(middleware=str(broker)).error
    assert error == "algorithm x ended with exit code 7. Its log ends:\n  oh no"


@needs_broker
def test_a_queue_ignores_late_answers_to_an_earlier_run(broker, monkeypatch):
    def say(connection, delivery, *commands):
        connection.send(delivery.headers["reply-to"], "\n".join(map(json.dumps, commands)).encode())

    def going(x):
        return {"type": "ready", "protocol": 1}, {"type": "go_to", "robot": "a", "place": [x, 0]}

    def serve():
        with closing(Connection(broker, 10)) as other:
            delivery = listener.receive(20)
            groups.append(delivery.headers["run"])
            say(other, unanswered, *going(9), {"type": "done", "turn": 0})
        say(listener, delivery, *going(2))
        while True:
            message = json.loads(delivery.body)
            say(listener, delivery, {"type": "done", "turn": message["turn"]})
            if message["type"] == "end":
                return
            delivery = listener.receive(20)

    mission, groups = load(A + 'algorithm x = "queue: planner"'), []
    with closing(Connection(broker, 10)) as listener:
        listener.subscribe("/queue/planner")
        with monkeypatch.context() as briefly:
            briefly.setenv("TEAMSMITH_ALGORITHM_PATIENCE", "1")
            assert "Is it listening on /queue/planner" in mission.run(middleware=str(broker)).error
        unanswered = listener.receive(10)
        threading.Thread(target=serve, daemon=True).start()
        assert mission.run(middleware=str(broker)).metrics["far"] == pytest.approx(2)
    assert groups != [unanswered.headers["run"]]


@needs_broker
def test_a_dropped_broker_fails_the_run(monkeypatch):
    class Known(activemq.PrivateBroker):
        def __init__(self):
            super().__init__()
            Path("pid").write_text(str(psutil.Process(self._program._process.pid).children()[0].pid))

    monkeypatch.setattr(launcher, "PrivateBroker", Known)
    run = program("os.kill(int(open('pid').read()), 9); time.sleep(99)").run(middleware="activemq")
    assert run.status == "failed" and "has dropped the connection" in run.error
