"""What the service takes and gives."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from swarmtext.serve.limits import MOST_CHARACTERS, MOST_RANKED, MOST_TEXTS, check_text

# Pydantic's own max_length would refuse half an emoji, and miss a text that grows when it is normalised.
Text = Annotated[str, AfterValidator(check_text), Field(json_schema_extra={"maxLength": MOST_CHARACTERS})]


class Question(BaseModel):
    """Give either `text` or `texts`."""

    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"text": "I was charged twice."}]})

    text: Text | None = None
    texts: Annotated[list[Text | None], Field(max_length=MOST_TEXTS, fail_fast=True)] | None = None
    top: int = Field(1, ge=1, le=MOST_RANKED, description="Routers: above 1, adds that many classes as `ranked`.")
    explain: bool = Field(False, description="Routers: adds the `words` behind the prediction.")

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (self.text is None) == (self.texts is None):
            raise ValueError('give either "text" or "texts"')
        return self


class Ranked(BaseModel):
    label: str
    confidence: float


class RouterAnswer(BaseModel):
    predicted: str = Field(description="Empty for a blank text.")
    confidence: float | None
    review: str = Field(description="Empty, or the reason why a person should look.")
    ranked: list[Ranked] = []
    words: list[str] = []


class TopicAnswer(BaseModel):
    cluster: int | None = Field(description="Null for a blank text.")
    keywords: list[str]
    review: str = Field(description="Empty, or the reason why a person should look.")


class Answers(BaseModel):
    """One for each of `texts`, in order."""

    predictions: list[RouterAnswer] | list[TopicAnswer]


class Health(BaseModel):
    status: Literal["ok"]
    kind: str = Field(description="router or topics")
