from clinical_analysis.runs.usage import model_calls as model_calls
