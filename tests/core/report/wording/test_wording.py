import msgspec
import pytest

import scattergate
from helpers import with_card
from scattergate.model.validation import Agreement, EventScores, GroupAgreement, HeldOut, Validation
from scattergate.report.wording.model import describe, methods
from scattergate.report.wording.numbers import below, interval
from scattergate.report.wording.training import training_note, why_withheld
from scattergate.training import notes

EXAMPLES = {str: "a.fcs", int: 3, float: 12.5, tuple[str, ...]: ("a.fcs", "b.fcs")}
KINDS = [*notes.TrainingNote.__subclasses__(), *notes.Withheld.__subclasses__()]


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind is not notes.CountsMissing])
def test_every_note_of_training_is_a_sentence_with_all_its_facts(kind):
    facts = [EXAMPLES[field.type] for field in msgspec.structs.fields(kind)]
    text = (why_withheld if issubclass(kind, notes.Withheld) else training_note)(kind(*facts))
    assert text.endswith(".")
    for fact in facts:
        assert (", ".join(fact) if isinstance(fact, tuple) else str(fact)) in text


def test_a_gap_in_the_counts_is_named_with_the_doses_that_would_fill_it():
    with_doses = training_note(notes.CountsMissing(0.036, 71.8, notes.ConditionRange("dose", "10mM", "1M")))
    assert "between 0.036% and 72%" in with_doses and with_doses.endswith("Plate dose between 10mM and 1M.")
    assert training_note(notes.CountsMissing(13, 72, None)).endswith("conditions that kill that much.")


def test_a_weak_gate_is_called_weak(model):
    def verdict(auc):
        validation = Validation(held_out=HeldOut.BATCH, scores=EventScores(900, auc, 0.7, 0.7, 0.7, 0.7))
        return " ".join(describe(with_card(model, validation=validation)))

    assert "weak gate" in verdict(0.79) and "weak gate" not in verdict(0.81)


def test_wide_intervals_are_called_wide(model):
    def verdict(width):
        treated = GroupAgreement(Agreement(9, 20.0, 8, width), Agreement(9, 25.0))
        return " ".join(describe(with_card(model, validation=Validation(held_out=HeldOut.BATCH, treated=treated))))

    assert "and little more" in verdict(51.0) and "and little more" not in verdict(49.0)


def test_the_methods_name_only_what_was_done(model, run):
    provenance = msgspec.structs.replace(model.card.provenance, method="screen: SVM (rbf kernel)")
    assert "cross-validated screen, SVM (rbf kernel), was trained" in methods(with_card(model, provenance=provenance))
    stage1 = methods(scattergate.load(run / "stage1.onnx"))
    assert "random forest" in stage1 and "neural network" not in stage1 and "Viability" not in stage1
    unpulled = with_card(model, validation=Validation(cfu_weight=0.0))
    assert "neural network" in methods(unpulled) and "pulls" not in methods(unpulled)


def test_an_interval_is_rounded_once_and_a_limit_upwards():
    assert interval(0.04, 65.46) == "0 to 65" and interval(5.74, 9.97) == "5.7 to 10"
    assert below(3.1) == "below 4%"
