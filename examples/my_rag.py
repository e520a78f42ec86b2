"""A retrieval solver in about twenty lines. Replace `search` with your own retriever."""

from inspect_ai.solver import Generate, Solver, TaskState, solver

from clinical_evals import Source, add_sources

LIBRARY = [
    Source(title="FICTION-1, an invented trial", text="Fictoxaban caused less major bleeding."),
    Source(title="An invented review", text="Pancreatic enzymes help after a Whipple operation."),
]


def search(question: str) -> list[Source]:
    words = {word for word in question.lower().split() if len(word) > 5}
    return [paper for paper in LIBRARY if words & set(str(paper.text).lower().split())]


@solver
def my_rag() -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        sources = search(state.input_text)
        numbered = zip(add_sources(sources), sources, strict=True)
        listed = "\n".join(f"[{n}] {source.title}: {source.text}" for n, source in numbered)
        state.user_prompt.text += f"\n\nCite these by number, or say that none fits:\n{listed}"
        return await generate(state)

    return solve
