"""A retrieval solver in about twenty lines. Replace `search` with your own retriever."""

from inspect_ai.solver import Generate, Solver, TaskState, solver

from clinical_evals import Source, cite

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
        listed = "\n".join(f"[{n}] {s.title}: {s.text}" for n, s in enumerate(sources, 1))
        state.user_prompt.text += f"\n\nCite these by number, or say that none fits:\n{listed}"
        cite(state, sources)  # the first is [1]
        return await generate(state)

    return solve
