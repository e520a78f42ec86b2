"""The authors' own results."""

from clinical_evals.tasks.benchmark import Published
from pancanbench_task.dataset import CURRENT_RELEASE

# From Zhao et al.'s Analysis/figure4/expected_results.json at commit 14b4656 of
# github.com/YiminZhao97/PanCanBench.
PUBLISHED = Published(
    release=CURRENT_RELEASE,
    judge="claude-opus-5",
    grading="question",
    scores={
        "o3": (82.19, 0.84),
        "grok-4-latest": (81.59, 0.83),
        "gpt-5": (78.67, 0.95),
        "gemini-2.5-flash": (75.54, 0.95),
        "o4-mini": (72.39, 1.00),
        "gemini-2.5-pro": (71.86, 0.98),
        "gemma-3-27b-it": (70.49, 1.01),
        "gemma-3-12b-it": (70.22, 1.00),
        "gpt-4.1": (69.87, 1.04),
        "olmo-3-32b-think": (68.58, 1.04),
        "qwen3-32b": (66.24, 1.08),
        "olmo-3.1-32b-instruct": (62.88, 1.11),
        "qwen3-8b": (60.99, 1.10),
        "qwen3-14b": (59.72, 1.09),
        "claude-opus-4-1": (54.97, 1.21),
        "claude-sonnet-4-5": (54.69, 1.20),
        "claude-opus-4": (54.20, 1.17),
        "llama-3.1-70b-instruct": (53.00, 1.10),
        "gpt-4o": (52.71, 1.20),
        "claude-sonnet-4": (52.11, 1.19),
        "claude-haiku-4-5": (51.70, 1.23),
        "llama-3.1-8b-instruct": (48.61, 1.20),
    },
)
