"""Inspect's `react()` agent with a search tool. Replace `find` with your own retriever."""

from inspect_ai.agent import Agent, agent, react
from inspect_ai.tool import ToolDef

from clinical_evals import add_sources, paper_search

PROMPT = "Search, then answer. Mark each statement with the number of its source, such as [2]."


@agent
def react_agent(corpus: str | None = None) -> Agent:
    find = paper_search(corpus)

    async def search(query: str) -> str:
        """Search the medical literature.

        Args:
            query: A few keywords.
        """
        papers = await find(query)
        numbered = zip(add_sources(papers), papers, strict=True)
        return "\n\n".join(f"[{n}] {p.title}\n{p.text}" for n, p in numbered) or "No results."

    # With a submit tool, a model that never calls it is asked to go on without end.
    return react(prompt=PROMPT, tools=[ToolDef(search)], submit=False)
