"""Lists of jobs, as spreadsheets and warehouse systems export them."""

import time
from pathlib import Path

import pytest

from teamsmith import InputError, ModelError
from teamsmith.dsl.readers.job_lists import read_jobs
from teamsmith.model.jobs import ListedJob

SITES = ("a", "b", "Room_1", "rooms_101", "rooms_2B", "dock", "Bay", "BAY", "east_7", "west_7")
DAY = 86_400


def read(text, start=None):
    Path("jobs.csv").write_text(text, encoding="utf-8")
    return read_jobs(Path("jobs.csv"), SITES, start)


def timed(headings, *rows):
    return f"to;{headings}\n" + "".join(f"a;{row}\n" for row in rows)


def mistakes(text, start=None):
    with pytest.raises(ModelError) as raised:
        read(text, start)
    return raised.value.diagnostics


@pytest.mark.parametrize(
    "text",
    [
        "release (s),from,to\n90,a,b",
        "Orders, Monday\n\nORDER TIME [mins];Pick-up;Drop off\n1,5;a;b\nTotal;;\n# the end",
        "destination\tsourceLocation\tcreated_min\nb\ta\t1.5",
        ",Timestamp,origin,target\n0,90 s,a,b\n,Timestamp,origin,target",
        "release,from,to\n[min],,-\n１.５,a,b",
        "time (mm:ss),from,to\n1:30,a,b",
    ],
)
def test_every_way_of_saving_gives_the_same_job(text):
    assert read(text) == ((ListedJob(90, "a", "b"),), ())


def test_every_column_is_read_in_si_units_and_rows_are_sorted_stably():
    rows, ignored = read(
        "Order,release (min),time,from,to,Load (g),priority,deadline (h),load time,unload (s),quantity\n"
        "#1,2,x,a,a,500,Urgent,1,0:01:30,5,3\n#2,1,x,b,a,,-3,n/a,,,1\n#3,1,x,a,b,2 kg,low"
    )
    assert rows == (
        ListedJob(60, "b", "a", priority=-3),
        ListedJob(60, "a", "b", 2, -1),
        ListedJob(120, "a", "a", 0.5, 2, 3600, 90, 5),
    )
    assert ignored == ("Order", "time", "quantity")


@pytest.mark.parametrize(
    ("cell", "site"),
    [("Room 1", "Room_1"), ("room-1", "Room_1"), ("101", "rooms_101"), ("2b", "rooms_2B"), ("BAY", "BAY")],
)
def test_a_site_is_found_as_a_list_of_places_named_it(cell, site):
    assert read(f"release (s),to\n0,{cell}").rows == (ListedJob(0, "", site),)


@pytest.mark.parametrize(
    ("heading", "cells", "releases"),
    [
        ("time", ["8:05", "08:05:30", "8:05:30,5", "8:06 AM", "1 p.m.", "25:30:00"], [0, 30, 30.5, 60, 17700, 62700]),
        ("time", ["12:10 AM", "12:10 PM"], [0, DAY / 2]),
        ("time", ["23:50", "00:10", "00:20"], [0, 1200, 1800]),
        ("time", ["00:20", "00:10", "23:50"], [0, 1200, 1800]),
        ("time", ["23:50", "00:10", "9:10", "8:10"], [0, 8 * 3600, 9 * 3600, DAY - 1200]),
        ("time", ["2026-12-31T23:59:59.9", "2027-01-01", "2027/1/1 0:01"], [0, 0.1, 60.1]),
        ("time", ["2026-03-29T01:59+01:00", "2026-03-29 03:00:00 +0200", "2026-03-29T01:01Z"], [0, 60, 120]),
        ("time", ["31/12/2026 08:05", "01/01/2027 08:05"], [0, DAY]),
        ("time", ["12/31/26 8:05 AM", "1/2/27 8:05 AM"], [0, 2 * DAY]),
        ("time", ["01.02.2026 08:05", "01.02.2026 08:06"], [0, 60]),
        ("time", ["Thu, 31 Dec 2026 08:05", "January 1st, 2027 at 8:05 AM", "02-Jan-27 08:05"], [0, DAY, 2 * DAY]),
        ("time (dd/mm/yyyy hh:mm)", ["01/02/2026 08:05", "02/02/2026 08:05"], [0, DAY]),
        ("Order date", ["2026-12-31 08:05", "2026-12-31 08:06"], [0, 60]),
        ("date;time", ["30/12/2026;23:50", "31/12/2026;23:50", "46387;23:51"], [0, DAY, DAY + 60]),
        ("time (d)", ["46000.25", "46001.5"], [0, 1.25 * DAY]),
        ("time (d)", ["0.25", "1.5"], [0.25 * DAY, 1.5 * DAY]),
        ("timestamp (ms)", ["1798704300000", "1798704301500"], [0, 1.5]),
    ],
)
def test_times_count_from_the_first_order(heading, cells, releases):
    assert [job.release for job in read(timed(heading, *cells)).rows] == releases


@pytest.mark.parametrize(("cell", "release"), [("8:05", 300), ("2026-12-31T08:05+05:30", 300), ("7 s", 7)])
def test_a_start_moves_clock_times_but_not_numbers(cell, release):
    assert read(timed("time", cell), start=8 * 3600).rows[0].release == release


def test_an_order_before_the_start_is_located():
    (mistake,) = mistakes(timed("time", "8:05", "7:55"), start=8 * 3600)
    assert (mistake.line, mistake.message) == (3, "'7:55' is before the start")


@pytest.mark.parametrize(
    ("headings", "rows", "due"),
    [
        ("release (s);due (min)", ["60;5"], 300),
        ("release in s;due in min", ["60;5"], 300),
        ("release (s);due in min", ["60;5"], 360),
        ("release (s);due in (min)", ["60;5"], 360),
        ("release (s);allowed", ["60;0:05"], 360),
        ("release;due (min)", ["8:00;", "8:01;5"], 360),
        ("release;due", ["23:50;00:10"], 1200),
        ("release;due", ["23:50;", "00:10;00:20"], 1800),
        ("release;due", ["2026-12-31T23:50+01:00;00:10"], 1200),
        ("release;due", ["01/02/2026 8:00;13/02/2026 8:00"], 12 * DAY),
        ("date;time;due date;due time", ["2026-12-30;8:00;2026-12-31;9:00"], DAY + 3600),
    ],
)
def test_a_due_time_is_on_the_scale_of_the_releases(headings, rows, due):
    assert read(timed(headings, *rows)).rows[-1].due == due


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (timed("release", "1", "2"), "Add the unit"),
        (timed("release", "1 min", "2"), "has no unit"),
        (timed("release (kg)", "1"), "must be a time"),
        (timed("release (s)", "-1"), "negative"),
        (timed("release (s)", "1,500"), "ambiguous"),
        (timed("release (min)", "1:30"), "h:mm or mm:ss"),
        (timed("release", "8:05", "90 s"), "line 2 has a clock time"),
        (timed("release", "8:65"), "no time or date"),
        (timed("release", "08:00-09:00"), "no time or date"),
        (timed("release", "13:05 PM"), "no clock shows"),
        (timed("release", "30/02/2026 8:05"), "no time or date"),
        (timed("release", "2026-12-31"), "no time of day"),
        (timed("release", ""), "no time of release"),
        (timed("release", "01/02/2026 8:05", "02/02/2026 8:05"), "(dd/mm/yyyy)"),
        (timed("release", "13/02/2026 8:05", "02/14/2026 8:05"), "another order"),
        (timed("release (mm/dd/yyyy)", "13/02/2026 8:05"), "no date of the form"),
        (timed("release", "2026-12-31T08:05Z", "2026-12-31T08:06"), "time zone"),
        (timed("date;time", ";8:05"), "no date"),
        (timed("created;requested", "8:05;8:06"), "could both be"),
        (timed("release;due", "9:00;8:00"), "before its release"),
        (timed("release (s);due (s)", "9;8"), "before its release"),
        (timed("release (s);due", "9;8:00"), "its release is a number"),
        (timed("release;weight", "8:05;3"), "'weight (kg)'"),
        (timed("release;weight", "8:05;-3 kg"), "negative"),
        (timed("release;priority", "8:05;soon"), "urgent"),
        (timed("release;priority (1 = highest)", "8:05;1"), "Negate"),
        (timed("release;load", "8:05;0:30"), "h:mm or mm:ss"),
        (timed("release;load", "8:05;pallet"), "not a length of time"),
        ("release,from\n#####,a", "no time or date"),
        ("release,from\n8:05,", "no site under 'from'"),
        ("release,from\n8:05,bay", "Bay, BAY"),
        ("release,from\n8:05,7", "east_7, west_7"),
        ("release (s),from\n1,a,b", "no heading"),
        ("when,from,to\n1,a,b", "the time of release"),
        ("release,weight\n1,2", "from or to"),
        ("release,from\nTotal,", "no jobs"),
        ("", "no row names the columns"),
    ],
)
def test_a_doubt_is_never_settled_silently(text, cause):
    (mistake,) = mistakes(text)
    assert cause in str(mistake)


def test_an_unknown_site_is_reported_once_with_a_suggestion():
    (mistake,) = mistakes("release (s),from,to\n0,a,dokc\n1,dokc,a")
    assert (mistake.line, mistake.column, mistake.suggestion) == (2, 5, "Did you mean 'dock'?")


def test_a_workbook_is_refused_with_advice():
    with pytest.raises(InputError, match="Save the sheet as CSV"):
        read_jobs(Path("jobs.xlsx"), SITES)


@pytest.mark.slow
def test_time_grows_no_faster_than_the_file():
    def seconds_for(count):
        text = timed("time", *(f"13/12/2026 {n // 3600}:{n // 60 % 60:02}:{n % 60:02}" for n in range(count)))
        began = time.process_time()
        assert read(text).rows[-1].release == count - 1
        return time.process_time() - began

    assert seconds_for(50_000) < 40 * seconds_for(5_000)
