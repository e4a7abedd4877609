"""Lists of places, as spreadsheets save them."""

from pathlib import Path

import pytest

from teamsmith import InputError, ModelError
from teamsmith.dsl.readers.place_lists import read_places
from teamsmith.model.units import LENGTH, MASS, PLAIN, TIME


def read(text, name="rooms.csv"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_places(Path(name))


def mistakes(text):
    with pytest.raises(ModelError) as raised:
        read(text)
    return raised.value.diagnostics


@pytest.mark.parametrize(
    "text",
    [
        "name,x,y\nCafé 1,1.5,-2",
        "name;x;y\r\nCafé 1;1,5;-2\r\n".encode("cp1252"),
        "name\tx\ty\rCafé 1\t1,5\t−2".encode("utf-16"),
        "\ufeffsep=:\nname:x:y\nCafé 1:1.5:-2",
        'Ward 3; first floor,,,,\n,,,,\n, ROOM ,, X , Y\n,,,,\n, Café 1 ,, "1,5", -2\n# the end',
        'id,"x\n(m)",Y [CM]\nCafé 1,1.5,-200',
        "north_mm,East in metres,Site name\n-2 000,1.5,Café 1",
        "name,pos_x,Y coordinate\nCafé 1,150 cm,-2e0m",
        "name,x（cm）,y（cm）\nCafé 1,150,-200",
        ",name,x,y\n0,Café 1,+1.5,-2",
        "name;x;y\nCafé 1;1,5;-2,000",
        "sep=,\nname,x,y,note; remark\nCafé 1,1.5,-2",
        "Rooms, with x, y in metres\nname;x;y;Load, kg\nCafé 1;1,5 m;-2,0 m",
        '5" pipes\n"x\n(m)"\tname\t"y"\n1,5\tCafé 1\t-2',
    ],
)
def test_every_way_of_saving_gives_the_same_place(text):
    (place,) = read(text)
    assert (place.name, place.position, place.properties) == ("Café_1", (1.5, -2), {})


def test_other_columns_are_properties_in_si_units():
    first, second = read(
        "Title\nname,x,y,Dwell (min),load,urgent,label,code,Note,temp_C,bed (text),height_cm\n\n"
        'a,0,0,2,500 g,TRUE,7,007,"two\nlines",21,12A,50\nb,1,1,n/a,,no'
    )
    assert first.properties == {
        "dwell": (120, TIME),
        "load": (0.5, MASS),
        "urgent": (True, PLAIN),
        "label": ("7", PLAIN),
        "code": ("007", PLAIN),
        "note": ("two lines", PLAIN),
        "temp_c": (21, PLAIN),
        "bed": ("12A", PLAIN),
        "height": (0.5, LENGTH),
    }
    assert second.properties == {"urgent": (False, PLAIN)}
    assert (first.line, second.line) == (4, 6)


def test_names_are_made_valid():
    places = read("name,x,y\n101,0,0\nin,0,0\nICU (east),0,0")
    assert [place.name for place in places] == ["rooms_101", "rooms_in", "ICU_east"]
    assert [place.name for place in read("x,y\n0,0\n\n1,1", "3 mines.csv")] == ["place_3_mines_1", "place_3_mines_2"]


@pytest.mark.parametrize(
    ("text", "x"),
    [("x,y\n1.234,0", 1.234), ("x;y\n1.234;0.5", 1.234), ("x;y\n1.234,5;0", 1234.5), ("x;y\n0,234;0", 0.234)],
)
def test_a_number_is_read_when_the_file_settles_it(text, x):
    assert read(text)[0].position.x == x


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('x,y\n"1,234",0', "ambiguous"),
        ("x;y\n1,234;0", "ambiguous"),
        ("x;y\n1.234;0", "ambiguous"),
        ("x\ty\n1.234\t0,5", "ambiguous"),
        ("x;y\n1,234;0,5\n0.5;0", "ambiguous"),
        ("x,y\n1,5,2,5", "no heading"),
        ("x,y\n1.2.3,0", "not a number"),
        ("x,y\nnan,0", "not a number"),
        ("x,y\n1e999,0", "too large"),
        ("x,y\n2e7,0", "too large"),
        ("x,y\n5 kg,0", "must be a length"),
        ("x,y\n5 cm,0\n5,0", "has no unit"),
        ("x (cm),y\n5,0", "has no unit"),
        ("x (px),y (m)\n5,0", "unit of length"),
        ("x,y,east\n1,2,3", "both the column x"),
        ("x,y,depth_min\n1,2,3", "minutes or a minimum"),
        ("x,y,beds\n0,0,1\n0,0,2\n0,0,1O", "head it 'beds (text)'"),
        ("name,Latitude,Longitude\na,52.1 S,4.3", "negative to the south"),
        ("x,y\n52.1°,4", "metres east and north"),
        ('x,y,note\n0,0,"open\n1,1,next', "not closed"),
        ("name,x,y\na,1,2\nTotal,1,2", "looks like a summary"),
        ("name,x,y\n", "no places"),
        ("x,y,note; remark\n1,2,a", "a line such as sep=,"),
        ("", "no row names the columns"),
    ],
)
def test_a_doubt_is_never_settled_silently(text, cause):
    (mistake,) = mistakes(text)
    assert cause in str(mistake)


def test_each_bad_row_is_located():
    found = mistakes("Ward\nname,x,y\nRoom 1,1,1\nten,ten,2\nRoom-1,3,3\n,4,4\nfine,5,5\nshort,6")
    assert [(each.file, each.line, each.column) for each in found] == [
        ("rooms.csv", *place) for place in ((4, 5), (5, 1), (6, 1), (8, 1))
    ]
    assert "already used on line 3" in found[1].message


def test_a_workbook_is_refused_with_advice():
    with pytest.raises(InputError, match="Save the sheet as CSV"):
        read(b"PK\3\4\0", "rooms.xlsx")


@pytest.mark.parametrize("text", ['x,y,budget\n3.5,1,"1,250.50"\n6,2,"4,200"', "x;y;budget\n3;1;1.250,5\n6;2;4.200"])
def test_a_thousands_separator_is_settled_by_its_column(text):
    Path("places.csv").write_text(text)
    assert [place.properties["budget"][0] for place in read_places(Path("places.csv"))] == [1250.5, 4200]
