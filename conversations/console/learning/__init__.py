"""Groups unanswered questions, so that staff can turn them into FAQs."""
