from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A misspelt key is an error, since ignoring it could leave a tool live or a check off."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, coerce_numbers_to_str=True)
