"""An agent on the plain OpenAI client. `agent_bridge` sends its calls to Inspect's `--model`."""

from inspect_ai.agent import Agent, AgentState, agent, agent_bridge
from openai import AsyncOpenAI

from clinical_evals import add_sources, paper_search


@agent
def bridged_agent(corpus: str | None = None) -> Agent:
    find = paper_search(corpus)  # replace it with your own retriever

    async def execute(state: AgentState) -> AgentState:
        question = state.messages[-1].text
        papers = await find(question)
        numbered = zip(add_sources(papers), papers, strict=True)
        listed = "\n\n".join(f"[{n}] {paper.title}\n{paper.text}" for n, paper in numbered)
        prompt = f"{question}\n\nCite these by number, or say that none fits:\n{listed}"
        async with agent_bridge(state) as bridge, AsyncOpenAI(api_key="unused") as client:
            await client.chat.completions.create(
                model="inspect", messages=[{"role": "user", "content": prompt}]
            )
            return bridge.state  # its output is the model's last reply

    return execute
