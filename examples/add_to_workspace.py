"""Hang a trained gate under Singlets in a FlowJo workspace or Gating-ML, count, and export the hierarchy.

python examples/add_to_workspace.py MODEL GATES FCS_FILE...
"""

import sys

import flowkit

import scattergate
from scattergate_flowkit import add_gate, export_gatingml, load_gatingml

model, gates, *files = sys.argv[1:]
if gates.lower().endswith(".wsp"):
    analysis = flowkit.Workspace(gates, files)
else:
    # $FIL, FlowKit's default id, repeats across days.
    analysis = flowkit.Session(load_gatingml(gates), [flowkit.Sample(file, sample_id=file) for file in files])

add_gate(analysis, scattergate.load(model), parent="Singlets", name="Live", adopt_children=True)
analysis.analyze_samples(use_mp=False)
print(analysis.get_analysis_report()[["sample_id", "gate_name", "count", "relative_percent"]].to_string(index=False))
print("Wrote", *export_gatingml(analysis, "with-live-gate.xml"))
