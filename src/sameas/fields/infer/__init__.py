"""Infer what each column holds, and which columns are compared with each other."""

from sameas.fields.infer.explicit import describe_plan, plan_settings
from sameas.fields.infer.planner import infer_plan

__all__ = ["describe_plan", "infer_plan", "plan_settings"]
