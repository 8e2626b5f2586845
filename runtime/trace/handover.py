"""An agent's move to another engine, as events and a run's state both hold it."""

from pydantic import BaseModel, Field


class EngineName(BaseModel):
    coding_agent: str
    model: str


class Handover(BaseModel):
    """Why a session starts from another one's transcript."""

    kind: str
    source: EngineName = Field(serialization_alias="from")
