from pydantic import BaseModel, ConfigDict, Field


class ChunkingPolicy(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    max_tokens: int = Field(
        default=256,
        ge=32,
        le=8192,
        description="The size of a chunk with its heading, if the embedding model reads as much.",
    )
    heading_depth: int = Field(
        default=6,
        ge=0,
        le=6,
        description="Headings down to this level start a new chunk. With 0, none does.",
    )
