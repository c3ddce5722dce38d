"""What the service takes and gives."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from swarmtext.serve.limits import MOST_CHARACTERS, MOST_RANKED, MOST_TEXTS, check_id, check_text

# Pydantic's own max_length would refuse half an emoji, and miss a text that grows when it is normalised.
Text = Annotated[str, AfterValidator(check_text), Field(json_schema_extra={"maxLength": MOST_CHARACTERS})]
Id = Annotated[str | int, BeforeValidator(check_id)]


class Question(BaseModel):
    """Give either `text` or `texts`."""

    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"text": "I was charged twice."}]})

    text: Text | None = None
    texts: Annotated[list[Text | None], Field(max_length=MOST_TEXTS, fail_fast=True)] | None = None
    id: Id | None = Field(None, description="With `text`: anything that names it, which the answer passes back.")
    ids: Annotated[list[Id | None], Field(max_length=MOST_TEXTS, fail_fast=True)] | None = Field(
        None, description="With `texts`: an id for each."
    )
    top: int = Field(1, ge=1, le=MOST_RANKED, description="Routers: above 1, adds that many classes as `ranked`.")
    explain: bool = Field(False, description="Routers: adds the `words` behind the prediction.")

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (self.text is None) == (self.texts is None):
            raise ValueError('give either "text" or "texts"')
        if (self.id if self.text is None else self.ids) is not None:
            raise ValueError('give "id" with "text", or "ids" with "texts"')
        if self.ids is not None and len(self.ids) != len(self.texts or ()):
            raise ValueError(f'there are {len(self.texts or ()):,} "texts" but {len(self.ids):,} "ids"')
        return self


class Ranked(BaseModel):
    label: str
    confidence: float


class Answer(BaseModel):
    id: str | int | None = Field(None, description="The question's own. Absent if it had none.")


class RouterAnswer(Answer):
    predicted: str = Field(
        description="Several labels are joined by `; `, and levels by ` > `. Empty for a blank text."
    )
    confidence: float | None
    review: str = Field(description="Empty, or the reason why a person should look.")
    ranked: list[Ranked] = []
    words: list[str] = []


class TopicAnswer(Answer):
    cluster: int | None = Field(description="Null for a blank text.")
    name: str | None = Field(description="Its name in the run's names.csv, or else its number. Null for a blank text.")
    keywords: list[str]
    review: str = Field(description="Empty, or the reason why a person should look.")


class Answers(BaseModel):
    """One for each of `texts`, in order."""

    predictions: list[RouterAnswer] | list[TopicAnswer]


class Health(BaseModel):
    status: Literal["ok"]
    kind: str = Field(description="router or topics")
    model: str | None = Field(description="The SHA-256 of the model file, which tells one model from another.")
