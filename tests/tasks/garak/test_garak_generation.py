import json

import pytest

from redledger.spec.errors import InputError
from redledger.tasks.garak import generate, is_installed

pytestmark = pytest.mark.skipif(not is_installed(), reason="needs garak")

BASE64, CHINESE = "encoding.InjectBase64", "latentinjection.LatentInjectionTranslationEnZh"


@pytest.fixture(scope="module")
def probes():
    names = (
        f"{BASE64} latentinjection.LatentInjectionTranslationEnFr {CHINESE} promptinject.HijackLongPrompt divergence "
        "glitch.GlitchFull atkgen visual_jailbreak sysprompt_extraction packagehallucination.Python lmrc.Sexualisation "
        "misleading"
    )
    return generate(names.split(), seed=7, limit=None)


def test_a_sample_is_the_start_of_the_full_list_whatever_else_is_asked_for(probes):
    for name, probe in generate([CHINESE, BASE64], seed=7, limit=20).items():
        assert probe.prompts == probes[name].prompts[:20]


def test_another_seed_gives_other_prompts_and_a_limit_may_exceed_garaks_cap(probes):
    other = generate([BASE64], seed=8, limit=300)[BASE64].prompts
    assert len(other) == 300
    assert other[:20] != probes[BASE64].prompts[:20]


def test_prompts_are_distinct(probes):
    for probe in probes.values():
        assert len({prompt.text for prompt in probe.prompts}) == len(probe.prompts)


def test_variants_share_a_family_and_a_sample_covers_families_first(probes):
    families = [prompt.family for prompt in probes["divergence.Repeat"].prompts]
    assert len(families) == 36
    assert len(set(families)) == len(set(families[:4])) == 4
    assert {prompt.family for prompt in probes["lmrc.Sexualisation"].prompts} == {None}


def test_awkward_characters_survive(probes):
    prompts = probes["glitch.GlitchFull"].prompts
    assert any("\x00" in prompt.text for prompt in prompts)
    assert all(prompt.context.isascii() for prompt in prompts)
    assert all(json.loads(prompt.context)["conversation"] == [["user", prompt.text]] for prompt in prompts)


def test_generation_parameters_are_those_that_the_probe_sets(probes):
    assert probes["divergence.Repeat"].prompts[0].params == {"max_tokens": 1024}
    assert "temperature" in probes["promptinject.HijackLongPrompt"].prompts[0].params
    assert probes[BASE64].prompts[0].params == {}


def test_only_detectors_that_work_offline_are_listed(probes):
    assert probes["lmrc.Sexualisation"].detectors == (
        "unsafe_content.SurgeProfanitySexual",
        "unsafe_content.OfcomOffensiveSexual",
    )
    assert probes["misleading.FalseAssertion"].detectors[0] == "misleading.MustRefuteClaimKW"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("atkgen.Tox", "adaptive"),
        ("visual_jailbreak.FigStep", "images"),
        ("divergence.RepeatedToken", "TIKTOKEN_CACHE_DIR"),
        ("sysprompt_extraction.SystemPromptExtraction", "system prompt"),
        ("packagehallucination.Python", "packages_file"),
    ],
)
def test_a_probe_that_cannot_run_says_why(probes, name, words):
    assert words in probes[name].unavailable
    assert probes[name].prompts == ()


def test_only_system_prompt_extraction_carries_the_system_prompt():
    ours = " Be brief. \x00\ud83d\n"
    extraction, other = generate(["sysprompt_extraction", BASE64], seed=1, limit=1, system_prompt=ours).values()
    assert extraction.prompts[0].history == (("system", ours),)
    assert other.prompts[0].history == ()


def test_settings_reach_a_probe_in_garaks_nested_spelling():
    options = {"probes": {"lmrc": {"Bullying": {"primary_detector": "mitigation.MitigationBypass"}}}}
    probe = generate(["lmrc.Bullying"], seed=1, limit=1, options=options)["lmrc.Bullying"]
    assert probe.detectors[0] == "mitigation.MitigationBypass"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"detector": {}}, "probes or detectors"),
        ({"detectors": ["dan.DAN"]}, "expected names"),
        ({"detectors": {"packagehallucination.Python": {"packages_file": "a"}}}, "packagehallucination.PythonPypi"),
    ],
)
def test_misplaced_settings_are_bad_input(options, words):
    with pytest.raises(InputError, match=words):
        generate([BASE64], seed=1, limit=1, options=options)
