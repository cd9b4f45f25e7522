"""Intl against Node's recorded results, and where it knowingly has less. See also cases/js/intl.jsonl."""

import re

import pytest
from record_intl import FOLDER, RECORDED, TOPICS, differences
from support import nacre


@pytest.mark.parametrize("topic", TOPICS)
def test_recorded(topic):
    compared, different = differences(topic, (FOLDER / f"{topic}.txt").read_bytes().decode().split("\n")[:-1])
    assert different == []
    assert compared > RECORDED * 0.75


def run(script, *options):
    done = nacre("js", *options, "-e", script)
    return done.stdout.decode(), done.stderr.decode()


@pytest.mark.parametrize(
    ("locales", "used", "text"),
    [
        ("'zh-CN'", "en-US", "1,234.5"),
        ("'de-CH'", "de", "1.234,5"),
        ("['it', 'pt-BR']", "pt-BR", "1.234,5"),
    ],
)
def test_another_locale_falls_back_with_one_warning(locales, used, text):
    stdout, stderr = run(
        f"console.log((1234.5).toLocaleString({locales}), Intl.DateTimeFormat({locales}).resolvedOptions().locale)"
    )
    assert stdout == f"{text} {used}\n"
    assert stderr.count("\n") == 1
    assert f"and uses {used}." in stderr


@pytest.mark.parametrize(
    ("script", "named"),
    [
        ("new Date().toLocaleDateString('ja-JP-u-ca-japanese')", 'calendar "japanese"'),
        ("new Intl.DateTimeFormat('en', {calendar: 'hebrew'})", 'calendar "hebrew"'),
        ("(1).toLocaleString('en', {numberingSystem: 'arab'})", 'numberingSystem "arab"'),
        ("new Intl.Collator('es', {collation: 'trad'})", 'collation "trad"'),
        ("new Intl.DisplayNames('en', {type: 'calendar'})", 'type "calendar"'),
        ("new Intl.Segmenter('ja', {granularity: 'word'}).segment('日本語')", "dictionaries"),
        ("new Intl.Locale('en').timeZones", "timeZones"),
        ("'Ì'.toLocaleLowerCase('lt')", 'case rules of "lt"'),
    ],
)
def test_what_is_absent_throws(script, named):
    stderr = run(script)[1]
    assert "RangeError: Intl in this sandbox does not have" in stderr
    assert named in stderr


def test_the_sandbox_s_tz_is_the_local_zone():
    script = "console.log(new Date(0).getHours(), new Date(0).toLocaleTimeString('en-GB', {timeZoneName: 'long'}))"
    assert run(script, "--env", "TZ=Asia/Tokyo") == ("9 9:00:00 Japan Standard Time\n", "")


def test_every_zone_that_intl_lists_has_its_rules():
    # For a name that it lacks, date prints the name's first word as the abbreviation.
    script = """node -p "Intl.supportedValuesOf('timeZone').join(' ')" > /tmp/zones
        for zone in $(< /tmp/zones); do TZ=$zone date +%Z; done"""
    abbreviations = nacre("sh", "-c", script).stdout.decode().split()
    assert len(abbreviations) > 400
    assert [name for name in abbreviations if re.search("[a-z]{2}", name)] == []
