"""Between a sweep's spec and the flat values of the controls that stand for it."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from traitlab.errors import InputError
from traitlab.parameters import Choice, Number
from traitlab.studies.spec import SweepSpec
from traitlab.studies.study import study_of
from traitlab_dashboard.pages.sweeps.values import read_value, read_values, write_value, write_values

SIMULATORS = ("loglinear", "gaussian", "assembly")
AXES = ("x", "y")
OPTION = "option_"
IN_TURN = "each"
"""The value of the control ``model`` that leaves the assembly model unset."""

_USUAL_VALUES = {
    "n_sites": "10, 20, 30, 50, 80",
    "n_species": "10, 20, 30, 50, 80",
    "n_traits": "1, 2, 5, 10",
    "theta": "0.3, 1, 3, 10, inf",
    "mean_abundance": "0.3, 1, 3, 10, 30",
    "tolerance": "0.25, 0.5, 1, 2",
    "n_regional": "150, 200, 300, 400",
    "n_local": "10, 25, 50, 100, 150",
    "sigma2": "1, 3, 5, 10",
    "alpha": "0.01, 0.05, 0.1, 0.2",
    "speciation": "0.1, 0.5, 1, 2",
    "extinction": "0.2, 0.4, 0.6, 0.8",
    "tau": "1, 10, 20, 40, 60",
}


def axis_values(axis: str, simulator: str, name: str) -> dict[str, Any]:
    """The values with which an axis starts when ``name`` is put on it."""
    description = study_of(simulator).parameters.descriptions().get(name)
    if isinstance(description, Choice):
        return {f"{axis}_levels": list(description.options)}
    return {f"{axis}_values": _USUAL_VALUES.get(name, "0 to 1 by 0.2")}


def usual_settings(simulator: str) -> dict[str, Any]:
    """What a sweep uses for each parameter and option that its spec leaves out."""
    study = study_of(simulator)
    unset = {"model": IN_TURN, "trait_model": "both"} if simulator == "assembly" else {}
    options = {OPTION + name: value for name, value in asdict(study.options()).items()}
    return asdict(study.parameters()) | unset | options


def to_form(spec: SweepSpec) -> dict[str, Any]:
    """The controls' values for a spec. One that they cannot express is refused."""
    if spec.simulator not in SIMULATORS or len(spec.axes) > 2 or len(spec.together) > 2:
        raise InputError(
            "The controls hold only two axes, one more parameter in step, and no pool. "
            "Run that spec with the command traitlab sweep."
        )
    held = usual_settings(spec.simulator) | dict(spec.fixed)
    held |= {OPTION + name: value for name, value in spec.options.items()}
    if spec.simulator == "assembly" and "tau_prior" not in spec.options:
        held[OPTION + "tau_prior"] = ""
    form: dict[str, Any] = {
        name: value if isinstance(value, str) else write_value(value) for name, value in held.items()
    }
    form |= {name: getattr(spec, name) for name in ("simulator", "replicates", "resamples", "level", "seed")}
    form |= {"methods": list(spec.methods), "x": "", "y": "", "in_step": ""}
    for axis, names in zip(AXES, spec.axes, strict=False):
        if len(names) > 1:
            form["in_step_with"] = axis
        for control, name in zip((axis, "in_step"), names, strict=False):
            values = spec.grid[name]
            if not isinstance(values[0], str):
                form |= {control: name, f"{control}_values": write_values(values)}
            elif len(names) == 1:
                form |= {control: name, f"{control}_levels": list(values)}
            else:
                raise InputError("The controls cannot show named values in step. Use traitlab sweep.")
    return form


def _held(form: Mapping[str, Any], described: Mapping[str, Number | Choice], prefix: str) -> dict[str, Any]:
    values = {}
    for name, description in described.items():
        if typed := str(form.get(prefix + name, "")).strip():
            values[name] = typed if isinstance(description, Choice) else read_value(typed, description)
    return values


def to_spec(form: Mapping[str, Any]) -> SweepSpec:
    """The spec for the values of the controls that apply. A blank box means the usual value."""
    study, usual = study_of(form["simulator"]), usual_settings(form["simulator"])
    described = study.parameters.descriptions()
    controls = [control for control in (*AXES, "in_step") if form.get(control)]
    if len({form[control] for control in controls}) < len(controls):
        raise InputError("The same parameter is on two axes. Choose another for one of them.")
    grid = {}
    for control in controls:
        description = described[form[control]]
        if isinstance(description, Choice):
            grid[form[control]] = form[f"{control}_levels"]
        else:
            grid[form[control]] = read_values(form[f"{control}_values"], description)
    leader = form.get(form.get("in_step_with", "x"))
    if "in_step" in controls and not leader:
        raise InputError("A parameter is in step with an axis that is not in use.")
    options = _held(form, study.options.descriptions(), OPTION)
    return SweepSpec(
        **{name: form[name] for name in ("simulator", "methods", "replicates", "resamples", "level", "seed")},
        together=[str(leader), form["in_step"]] if "in_step" in controls else [],
        fixed={name: value for name, value in _held(form, described, "").items() if value != usual[name]},
        grid=grid,
        options={n: value for n, value in options.items() if n == "tau_prior" or value != usual[OPTION + n]},
    )
