import pytest

from conversations.assistant.offline.order_intents import read_order_intent


@pytest.mark.parametrize(
    ("text", "goal", "order"),
    [
        ("I want a refund for order 1042", "refund", "1042"),
        ("can I get my money back on order no. AB-77?", "refund", "AB-77"),
        ("I'd like to return my purchase", "refund", ""),
        ("It's order #1042. Please refund it.", "refund", "1042"),
        ("please cancel my order", "cancel", ""),
        ("cancel order 1042 and refund me", "cancel", "1042"),
        ("wheres my parcel", "status", ""),
        ("my order hasn't arrived", "status", ""),
        ("#1042", "status", "1042"),
        ("what's happening with my refund?", "status", ""),
        ("I don't want a refund, where is order 1042?", "status", "1042"),
        ("The bench has a crack and I want my money back", "refund", ""),
        ("It does not work please refund order no.1001", "refund", "1001"),
        ("It did not arrive so cancel 1001", "cancel", "1001"),
        ("I want my order cancelled", "cancel", ""),
        ("I never received my order", "status", ""),
        ("I received my refund for order 1001, thanks", "status", "1001"),
        ("cancel my refund for order 1001", "withdraw", "1001"),
        ("send it to my email, thanks", "document", ""),
        ("send me this", "document", ""),
        ("can you email me a summary?", "document", ""),
        *(
            (text, None, None)
            for text in (
                "Can I get a refund?",
                "How do I cancel my order?",
                "what if I want to return it?",
                "I want to know about your refund policy",
                "I want to order 200 chairs",
                "can you send this to Spain?",
                "#2",
                "Can you tell me the refund period?",
                "Can you refund to PayPal?",
                "I want a course with a money back guarantee",
                "I want to return to work, which course?",
                "Can I have my order gift wrapped?",
                "Can I cancel my order after it ships?",
                "what is the return policy for order 1001",
            )
        ),
    ],
)
def test_a_request_is_told_from_a_question(text, goal, order):
    intent, _ = read_order_intent(text, "", "[code]")
    assert (intent and intent.goal, intent and intent.order) == (goal, order)


@pytest.mark.parametrize(
    ("awaits", "text", "goal", "order"),
    [
        ("order", "the loppers on 1001", "go_on", "1001"),
        ("order", "ok what about mowers under 300", None, None),
        ("proof", "I didn't get the code", "resend", ""),
        ("proof", "the code hasn't arrived", "resend", ""),
        ("proof", "sorry I meant 1002", "go_on", "1002"),
        ("proof", "12345", "go_on", ""),
        ("proof", "sorry, b@example.com", "go_on", ""),
        ("confirmation", "actually never mind", "stop", ""),
        ("confirmation", "No, leave it", "stop", ""),
        ("confirmation", "the loppers only", "revise", ""),
        ("confirmation", "no, all of it", "revise", ""),
        ("confirmation", "how much is the bench?", None, None),
    ],
)
def test_a_reply_to_a_task_is_told_from_a_new_question(awaits, text, goal, order):
    intent, _ = read_order_intent(text, awaits, "[code]")
    assert (intent and intent.goal, intent and intent.order) == (goal, order)
